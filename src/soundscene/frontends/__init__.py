"""From a recording to the frames that models read."""

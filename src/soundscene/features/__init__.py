"""From sound to the frames that models read."""

"""The table of clips: folders, manifests, public datasets, checks and splits."""

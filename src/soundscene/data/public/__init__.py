"""Downloading the public datasets, and reading their official lists."""

"""Datasets: each module turns one layout on disk into a table of clips."""

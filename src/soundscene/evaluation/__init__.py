"""Scores. All are pure functions of a table of predictions, and none needs torch."""

"""Saving a trained model, and getting answers from it."""

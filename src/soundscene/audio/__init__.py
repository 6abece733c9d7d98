"""Decoding recordings, and surveying what is in them."""

"""Pictures, pages and tables for people to read."""

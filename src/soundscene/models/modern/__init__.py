"""Our own recipe, which docs/modern.md describes."""

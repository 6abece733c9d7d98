"""The saved model: predictions, timelines, embeddings and export."""

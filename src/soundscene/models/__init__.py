"""Models. Each is a torch module from sequences (batch, frame, value) to class scores."""

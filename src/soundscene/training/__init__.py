"""Training: one job for each model, split and seed."""

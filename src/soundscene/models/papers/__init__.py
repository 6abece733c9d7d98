"""The systems of Valenti et al. and of Vij and Aggarwal, and their baselines."""

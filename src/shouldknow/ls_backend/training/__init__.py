"""Training a model, repairing it from feedback, and comparing it with the one before."""

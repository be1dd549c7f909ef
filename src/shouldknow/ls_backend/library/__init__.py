"""The Python API on data and models. Each function checks its arguments, and calls what its command calls."""

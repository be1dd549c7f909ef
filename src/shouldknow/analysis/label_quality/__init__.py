"""Which gold labels are probably wrong."""

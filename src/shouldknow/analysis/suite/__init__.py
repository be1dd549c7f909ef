"""Keeping what was fixed: making a regression suite from a diagnosis, and running it on any model."""

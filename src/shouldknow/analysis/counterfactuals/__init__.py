"""Edited copies of items, and what a model says about them."""

"""Scores over many items."""

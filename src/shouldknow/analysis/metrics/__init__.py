"""Scores as functions of plain values."""

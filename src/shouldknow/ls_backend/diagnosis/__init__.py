"""Diagnosing a model that can be run: what to ask of it, and keeping its answers."""

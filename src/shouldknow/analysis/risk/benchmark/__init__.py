"""The risk model against its baselines."""

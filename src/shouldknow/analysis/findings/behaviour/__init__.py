"""Habits of the whole model, one module each. The data proposes one, and edits of the reserved half test it."""

"""How good a model's answers and reasons are: against gold, against people's words, and against itself."""

"""Learning from highlights: the recipes, the choice among them, a linear model, and whether highlights pay."""

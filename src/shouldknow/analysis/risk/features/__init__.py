"""One module for each feature that a risk can be built from."""

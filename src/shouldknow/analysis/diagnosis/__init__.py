"""The analysis of a whole data set, and of two models side by side."""

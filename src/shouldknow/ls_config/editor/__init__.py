"""The annotator's screen, and the codec between its results and our records."""

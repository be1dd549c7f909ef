"""Models that run on torch: from words to pieces, the networks, and how they are run."""

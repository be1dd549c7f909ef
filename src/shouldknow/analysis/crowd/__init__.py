"""What people said: their judgments combined, and how far they can be trusted."""

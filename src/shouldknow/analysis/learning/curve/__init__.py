"""Learning curves with labels alone, highlights and random highlights, and what they say."""

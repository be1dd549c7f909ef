"""From the words of a written explanation to a logical form. `parsing` is the way in."""

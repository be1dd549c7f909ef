"""Means, overlaps, samples and intervals, which respect the groups that items come in."""

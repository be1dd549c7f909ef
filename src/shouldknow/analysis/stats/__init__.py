"""Intervals and samples that respect the groups that items come in."""

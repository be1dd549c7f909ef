"""The companion review project: a card for each group of flagged items, and the verdicts given on it."""

"""The records, settings and keys that every other part shares."""

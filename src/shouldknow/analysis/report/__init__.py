"""All HTML, JSON and CSV output."""

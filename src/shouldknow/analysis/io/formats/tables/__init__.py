"""CSV, TSV and Excel files."""

"""Caps on input, far above real use, so that the wrong file is refused quickly. docs/formats.md lists them."""

TEXT_CHARACTERS = 1_000_000
"""Of one text. The longest article in ERASER has about a tenth of this."""

NAME_CHARACTERS = 1_000
"""Of an id, a label, a type or an annotator's name."""

NESTING = 64
"""Levels of lists and objects in one JSON record."""

RECORD_CHARACTERS = 100_000_000
"""Of one line, or one item of a JSON array. FewRel's training file is one record of about half this."""

ENTITIES = 1_000
"""In one sentence whose entities are paired with each other."""

UNPACKED_BYTES = 1_000_000_000
"""Of an Excel file, a Parquet file or an archive."""

PARQUET_ROWS = 10_000_000
"""A few bytes of Parquet can stand for any number of rows."""

WEIGHT = 1e15
"""Of a word in an explanation, either side of 0. Sums of larger ones can overflow."""

COLUMNS = 2_000
"""Of a table."""

HEADER_WITHIN_ROWS = 20
"""Spreadsheets gain titles and notes above the header."""

"""Values of a task that are neither a text nor a choice: links, ids and dates."""

import re
from collections.abc import Sequence

from shouldknow.analysis.io.formats.tables.grid import key_of

METADATA = {"source", "author", "user", "title", "date", "url", "file", "filename", "lang", "language", "split", "meta"}
"""Names of fields that are usually about a text."""
_STORED_FILE = re.compile(r"/(data/(upload|local-files)|storage-data|tasks/\d+)/.*|(s3|gs|azure-blob)://.*")
_LINK = re.compile(r"\w+://\S+|(\w:|\.{0,2})[/\\]\S+\.\w{1,5}|\S+\.(txt|html?|json|md|pdf|docx?|xml)", re.IGNORECASE)
_CODE = re.compile(r"(?=.*\d)[\w.:#+-]+|\d{4}-\d\d-\d\d[ T][\d:.+Z-]+", re.ASCII)
_LONGEST = 2000


def is_stored_file(value: object) -> bool:
    """Return whether a value is the address of a file in Label Studio or in a cloud storage."""
    return isinstance(value, str) and _STORED_FILE.fullmatch(value) is not None


def is_link(value: object) -> bool:
    """Return whether a value is nothing but a URL or a file's path."""
    short = isinstance(value, str) and len(value) < _LONGEST
    return is_stored_file(value) or (short and _LINK.fullmatch(str(value).strip()) is not None)


def is_id(name: str, values: Sequence[object]) -> bool:
    """Return whether a field holds ids, codes or dates, by its name or by some of its values."""
    if key_of(name).rpartition("_")[2] in ("id", "uuid"):
        return True
    return all(isinstance(value, str) and _CODE.fullmatch(value[:_LONGEST]) and not is_link(value) for value in values)

"""Reads the rows of a Parquet file as records, with the names of a Hugging Face data set's classes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from pydantic_core import to_jsonable_python

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.json_stream import too_deep

_BATCH_ROWS = 256
_UNLABELLED = -1


def parquet_records(stream: IO[bytes], path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row as JSON values by column, with its place."""
    from pyarrow.parquet import ParquetFile

    number, size = 0, 0
    try:
        file = ParquetFile(stream)
        if len(file.schema_arrow) > limits.COLUMNS or file.metadata.num_rows > limits.PARQUET_ROWS:
            raise InputError(f"has over {limits.COLUMNS:,} columns or {limits.PARQUET_ROWS:,} rows. Give a part of it.")
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
            raise InputError("has two columns of one name. Rename one.")
        classes = _class_names(file.schema_arrow.metadata or {})
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            if (size := size + batch.nbytes) > limits.UNPACKED_BYTES:
                raise InputError(f"unpacks to over {limits.UNPACKED_BYTES:,} bytes. Give a part of it.")
            for row in batch.to_pylist():
                number += 1
                if too_deep(row):
                    raise InputError(f"is nested over {limits.NESTING} levels deep.", place=f"row {number}")
                for column in classes.keys() & row.keys():
                    row[column] = _named(row[column], classes[column], f"row {number}")
                yield f"row {number}", {column: _plain(value) for column, value in row.items()}
    except InputError as error:
        raise InputError(error.cause, path=path, place=error.place) from None
    except Exception as error:
        # pyarrow reports a damaged file by many kinds of exception.
        raise InputError(f"is not a whole Parquet file ({type(error).__name__}). Save it again.", path=path) from error


def class_columns(stream: IO[bytes]) -> list[str]:
    """Return the columns that hold one class a row, in a file whose rows have been read without error."""
    from pyarrow.parquet import read_schema
    from pyarrow.types import is_integer

    schema = read_schema(stream)
    classes = _class_names(schema.metadata or {})
    return [column.name for column in schema if column.name in classes and is_integer(column.type)]


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    found = {}
    for column, feature in json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {}).items():
        # A list of classes is written in either of two ways.
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and inner.get("_type") == "ClassLabel" and inner.get("names"):
            found[column] = [str(name) for name in inner["names"]]
    return found


def _named(value: Any, names: list[str], place: str) -> Any:
    if isinstance(value, list):
        return [_named(part, names, place) for part in value]
    if not isinstance(value, int):
        return value
    if not _UNLABELLED <= value < len(names):
        raise InputError(
            f"the class {value} is not among the {len(names)} that the file names. Correct it.", place=place
        )
    return None if value == _UNLABELLED else names[value]


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, bytes):
        # Some programs store text without saying that it is text.
        with suppress(UnicodeDecodeError):
            return value.decode()
    return to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64", fallback=str)

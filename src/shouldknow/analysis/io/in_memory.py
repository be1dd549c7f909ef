"""Data that a program holds, as the file that it would be saved as, so that the same readers read it."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.json_stream import JsonStream

Source: TypeAlias = str | os.PathLike[str] | Any
"""A path, a DataFrame, a list of dictionaries, or a Hugging Face data set."""

_KINDS = "Give a path, a DataFrame, a list of dictionaries or a Hugging Face data set."


@dataclass(frozen=True)
class _Rows(TextFile):
    """JSON lines in memory, whose places are rows. With a `container`, a table's rules apply, as for Parquet."""

    def json_records(self) -> Iterator[tuple[str, Any]]:
        lines = JsonStream(io.TextIOWrapper(self.open_bytes(), self.encoding), self.path)
        try:
            for number, (_, record) in enumerate(lines.records(), 1):
                yield f"row {number}", record
        except InputError as error:
            raise InputError(error.cause, path=self.path, place=(error.place or "").replace("line", "row")) from None

    @cached_property
    def first_record(self) -> dict[str, Any]:
        return {} if self.container else next(self.json_records())[1]


def in_memory(data: Any) -> TextFile:
    """Return a DataFrame, a list of dictionaries, a Hugging Face data set or an Arrow table as a file."""
    name = Path(type(data).__name__)
    # Whoever holds one of their objects has imported these libraries, which take seconds to import.
    pandas, datasets = sys.modules.get("pandas"), sys.modules.get("datasets")
    if pandas and isinstance(data, pandas.DataFrame):
        return _frame(data, name)
    if pandas and isinstance(data, pandas.Series) and all(isinstance(value, str) for value in data):
        return _frame(data.to_frame("text"), name)
    if datasets and isinstance(data, datasets.Dataset):
        table = data.with_format("arrow")[:]
        return _arrow(table.replace_schema_metadata(data.features.arrow_schema.metadata), name)
    if datasets and isinstance(data, datasets.DatasetDict | datasets.IterableDatasetDict):
        raise InputError(f"holds splits. Choose one of them: {', '.join(map(str, data))}.", path=name)
    if datasets and isinstance(data, datasets.IterableDataset):
        raise InputError("is streamed. Load it without streaming=True, or give a list of its rows.", path=name)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        import pyarrow

        return _arrow(pyarrow.table(data), name)
    if isinstance(data, Mapping):
        raise InputError("is one dictionary. Give a list of them, or pandas.DataFrame(columns).", path=name)
    if isinstance(data, bytes | io.IOBase) or not isinstance(data, Iterable):
        raise InputError(f"Data cannot be read from a value of type {name}. {_KINDS}")
    return _rows(data, name)


def _frame(frame: Any, name: Path) -> TextFile:
    if frame.columns.nlevels > 1:
        raise InputError("has several levels of column names. Flatten them to one.", path=name)
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    columns = list(map(str, frame.columns))
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise InputError(f"has two columns called {twice[0]!r}. Rename one.", path=name)
    cells = frame.astype(object).where(frame.notna().to_numpy(), None).to_numpy()
    rows = [dict(zip(columns, row, strict=True)) for row in cells]
    return _rows(rows, name, container="" if any(map(_is_nested, rows)) else "DataFrame")


def _is_nested(row: Mapping[str, Any]) -> bool:
    """Return whether a row has what only our own jsonl has."""
    marked = not {"shouldknow", "shouldknow_huggingface", "judgments"}.isdisjoint(row)
    return marked or isinstance(row.get("subject"), dict) or ("words" in row and row.get("text") is None)


def _rows(rows: Iterable[Any], name: Path, container: str = "") -> TextFile:
    lines = []
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            cause = f'is of type {type(row).__name__}. Give a dictionary for each item, as in {{"text": text}}.'
            raise InputError(cause, path=name, place=f"row {number}")
        try:
            lines.append(json.dumps(to_jsonable_python(dict(row), inf_nan_mode="null", fallback=_plain)))
        except (ValueError, TypeError) as error:
            raise InputError(f"holds what is not data ({error}).", path=name, place=f"row {number}") from None
    if not lines:
        raise InputError("is empty. Give at least one item.", path=name)
    return _Rows(name, held="\n".join(lines).encode(), container=container)


def _plain(value: Any) -> Any:
    """Return NumPy's values as Python's, pandas' missing value as None, and any other object as text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if type(value).__name__ == "NAType" else str(value)


def _arrow(table: Any, name: Path) -> TextFile:
    from pyarrow import ArrowException
    from pyarrow.parquet import write_table

    held = io.BytesIO()
    try:
        write_table(table, held, compression="none")
    except ArrowException as error:
        raise InputError(f"cannot be read ({error}). Leave out that column.", path=name) from None
    if not table.num_rows:
        raise InputError("is empty. Give at least one item.", path=name)
    return TextFile(name, held=held.getvalue(), container="parquet")

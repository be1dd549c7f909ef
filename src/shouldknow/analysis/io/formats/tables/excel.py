"""Excel workbooks, as rows of text."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError, ShouldKnowError, unknown_name
from shouldknow.analysis.io.files import TextFile, writing_bytes
from shouldknow.analysis.io.formats.base import NotInFile

_CELL_CHARACTERS = 32_767
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


@contextmanager
def _workbook(source: TextFile) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with source.open_bytes() as stream:
            if sum(entry.file_size for entry in ZipFile(stream).infolist()) > limits.UNPACKED_BYTES:
                raise InputError(f"unpacks to over {limits.UNPACKED_BYTES:,} bytes. Save it as CSV.", path=source.path)
            with warnings.catch_warnings(action="ignore"):
                workbook = load_workbook(stream, read_only=True, data_only=True)
            with closing(workbook):
                yield workbook
    except ShouldKnowError:
        raise
    except Exception as error:
        # openpyxl lets through whatever its zip and XML parsers raise.
        cause = f"is not a whole Excel workbook ({type(error).__name__}). Unpack it, or save it again as .xlsx or CSV."
        raise InputError(cause, path=source.path) from error


def sheet_names(source: TextFile, *, only: str | None = None) -> list[str]:
    """Return the names of the visible sheets, or the `only` one asked for."""
    with _workbook(source) as workbook:
        visible = {sheet.title: sheet.sheet_state == "visible" for sheet in workbook.worksheets}
    if only is not None and only not in visible:
        raise NotInFile(unknown_name("sheet", only, visible).cause, path=source.path)
    return [only] if only else [name for name in visible if visible[name]]


def rows(source: TextFile, name: str) -> Iterator[tuple[str, list[str]]]:
    """Yield a sheet's rows as text, each with its place."""
    with _workbook(source) as workbook:
        sheet = workbook[name]
        # Some programs state a wrong size for the sheet.
        sheet.reset_dimensions()
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [_text(value) for value in values]
            while cells and not cells[-1]:
                cells.pop()
            yield f"row {number}", cells


def _text(value: object) -> str:
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)


def write_rows(path: Path, table: Iterable[Sequence[str | int | float]]) -> None:
    """Write a workbook of one sheet, in which no cell is a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Data")

    def cell(value: str | int | float) -> Any:
        if not isinstance(value, str):
            return value
        escaped = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(escaped) > _CELL_CHARACTERS:
            raise InputError(f"An Excel cell holds {_CELL_CHARACTERS:,} characters, and one needs more. Use csv.")
        made = WriteOnlyCell(sheet, escaped)
        # Or a text that starts with = would be stored as a formula.
        made.data_type = "s"
        return made if value else None

    with writing_bytes(path) as stream:
        try:
            for row in table:
                sheet.append([cell(value) for value in row])
        finally:
            # Saving is what removes openpyxl's own scratch file.
            workbook.save(packed := BytesIO())
        # If openpyxl itself met a full disk, its open archive would print a traceback when collected.
        stream.write(packed.getbuffer())

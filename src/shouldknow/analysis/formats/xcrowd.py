"""XCrowd's raw judgment file: a table with one row per word and worker."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import Source
from shouldknow.analysis.formats.base import LooseJudgments
from shouldknow.analysis.records import Instance, Judgment

_COLUMNS = ("id", "task", "worker", "label", "class_label")
_MARKS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_HEADER_WITHIN = 20
"""Lines. Spreadsheets gain titles and notes above the header."""


@dataclass
class _Rows:
    """One worker's rows for one task."""

    annotator: str
    label: str
    marks: dict[int, bool] = field(default_factory=dict)

    def join(self, instance: Instance) -> list[Judgment]:
        if self.marks.keys() != set(range(len(instance.words))):
            raise InputError(
                f"{self.annotator} judged {len(self.marks)} words of {instance.id!r}, which has "
                f"{len(instance.words)}. Check that the file is whole and belongs to this data."
            )
        highlights = frozenset(position for position, marked in self.marks.items() if marked)
        return [Judgment(instance.id, self.annotator, self.label, highlights)]


def _header(source: Source) -> tuple[int, str, list[str]] | None:
    for number, line in zip(range(1, _HEADER_WITHIN), io.StringIO(source.text, newline=None), strict=False):
        for delimiter in "\t,;|":
            names = [name.strip().strip('"').lower().replace(" ", "_") for name in line.split(delimiter)]
            if set(_COLUMNS) <= set(names):
                return number, delimiter, names
    return None


def recognises(source: Source) -> bool:
    return _header(source) is not None


def _rows(source: Source) -> Iterator[tuple[str, list[str]]]:
    header = _header(source)
    assert header is not None
    header_line, delimiter, names = header
    columns = [names.index(name) for name in _COLUMNS]
    reader = csv.reader(io.StringIO(source.text, newline=None), delimiter=delimiter)
    try:
        for row in reader:
            if reader.line_num > header_line and any(cell.strip() for cell in row):
                yield f"line {reader.line_num}", [row[c].strip() if c < len(row) else "" for c in columns]
    except csv.Error as error:
        cause = f"the table is broken ({error}). Look for a quote that is never closed."
        raise InputError(cause, path=source.path, place=f"line {reader.line_num}") from None


def read_judgments(source: Source) -> list[LooseJudgments]:
    found: dict[tuple[str, str, str], _Rows] = {}
    loose = []
    for place, cells in _rows(source):
        id, task, worker, mark, label = cells
        task, _, index = task.rpartition("-")
        with source.at(place):
            if not all(cells):
                raise InputError(f"the {_COLUMNS[cells.index('')]!r} cell is empty. Fill it in.")
            if not index.isdecimal() or len(index) > 9:
                raise InputError("'task' should end in a dash and the word's number, as in 'abc-12'.")
            if mark.lower() not in _MARKS:
                raise InputError(f"'label' is {mark!r}. Write 1 for a highlighted word and 0 for any other.")
            if (id, task, worker) not in found:
                found[id, task, worker] = _Rows(worker, label)
                loose.append(LooseJudgments(id, place, found[id, task, worker].join))
            rows, marked = found[id, task, worker], _MARKS[mark.lower()]
            if rows.marks.setdefault(int(index), marked) != marked or rows.label != label:
                raise InputError(f"this row contradicts an earlier one by {worker} for {id!r}. Correct one of them.")
    return loose

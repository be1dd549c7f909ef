"""The tasks of Label Studio's JSON, JSON-MIN and CSV exports, all in one shape."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Name, ReadOptions, Record, SeenIds
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import Table, find_table, key_of

_FLAT = {"id", "annotator", "annotation_id"}
_BOOKKEEPING = _FLAT | {"created_at", "updated_at", "lead_time", "agreement", "", "unnamed_0"}
_CHOICES = (*OBVIOUS["label"], "choice", "choices", "answer")


class ExportedAnnotation(Record):
    completed_by: Name = ""
    result: list[dict[str, Any]] = Field(default_factory=list)
    was_cancelled: bool = Field(default=False, validation_alias=AliasChoices("was_cancelled", "skipped"))
    ground_truth: bool = False
    lead_time: float | None = Field(default=None, allow_inf_nan=False)
    parent_prediction: Name = ""

    @field_validator("completed_by", mode="before")
    @classmethod
    def _name(cls, user: Any) -> Any:
        return user.get("email") or user.get("id", "") if isinstance(user, dict) else user


class ExportedTask(Record):
    id: Name = ""
    data: dict[str, Any]
    annotations: list[ExportedAnnotation] = Field(
        default=[], validation_alias=AliasChoices("annotations", "completions")
    )

    @property
    def answers(self) -> list[ExportedAnnotation]:
        return [annotation for annotation in self.annotations if not annotation.was_cancelled]


def recognises(source: TextFile, options: ReadOptions) -> bool:
    return _is_full(source) or _flat_table(source, options) is not None


def read_tasks(source: TextFile, options: ReadOptions) -> list[tuple[str, ExportedTask]]:
    if not _is_full(source):
        table = _flat_table(source, options)
        assert table is not None
        return _flat_tasks(table, options.columns)
    tasks, seen = list(source.records(ExportedTask)), SeenIds()
    for number, (place, task) in enumerate(tasks, 1):
        task.id = task.id or str(number)
        with source.at(place):
            seen.add(task.id, place)
    return tasks


def _is_full(source: TextFile) -> bool:
    return isinstance(source.first_record.get("data"), dict) and not {"text", "words"} & source.first_record.keys()


def _flat_table(source: TextFile, options: ReadOptions) -> Table | None:
    # JSON-MIN leaves the keys of an annotation out of a task that has none, so its first record may not show them.
    if source.is_json and "id" in source.first_record and '"annotation_id"' in source.head:
        return find_table(source, lambda keys: 1)
    return find_table(source, lambda keys: set(keys) >= _FLAT, sheet=options.sheet)


@dataclass(frozen=True)
class _Layout:
    """A flat export does not say which columns were the task's data, and which people filled in."""

    spans: list[str]
    choice: str | None
    why: str | None

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str]], named: Mapping[str, str]) -> "_Layout":
        names = {key_of(name): name for name in rows[0] if key_of(name) not in _BOOKKEEPING}
        spans = [name for name in names.values() if any(_regions(row[name]) for row in rows)]
        free = {key: name for key, name in names.items() if name not in spans}
        why = free.pop(key_of(named.get("why", "why")), None)
        if "label" in named:
            if named["label"] and key_of(named["label"]) not in free:
                raise InputError(
                    f"there is no column of choices called {named['label']!r}. Choose from: {', '.join(free)}."
                )
            return cls(spans, free.get(key_of(named["label"])), why)
        known = {key_of(name) for name in named.values()} | {*OBVIOUS["text"], *OBVIOUS["query"], *OBVIOUS["gold"]}
        obvious = [name for key, name in free.items() if key in _CHOICES]
        choices = obvious or [name for key, name in free.items() if key not in known and not spans]
        if len(choices) > 1:
            raise InputError(f"the label could be in any of: {', '.join(choices)}. Name one with --column label=NAME.")
        return cls(spans, choices[0] if choices else None, why)

    def result(self, row: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        for name in self.spans:
            for value in _regions(row[name]):
                kind = "hypertextlabels" if "hypertextlabels" in value else "labels"
                yield {"from_name": name, "type": kind, "value": value}
        if self.choice and (cell := row[self.choice].strip()):
            several = _json(cell) if cell.startswith("{") else None
            yield {"from_name": self.choice, "type": "choices", "value": several or {"choices": [cell]}}
        if self.why and row[self.why]:
            yield {"from_name": self.why, "type": "textarea", "value": {"text": [row[self.why]]}}


def _flat_tasks(table: Table, named: Mapping[str, str]) -> list[tuple[str, ExportedTask]]:
    rows = [(place, dict(zip(table.names, cells, strict=True))) for place, cells in table.rows()]
    if not rows:
        return []
    with table.source.at(None):
        layout = _Layout.of([row for _, row in rows], named)
    keys = dict(zip(table.names, table.keys, strict=True))
    fields = [
        n for n in table.names if keys[n] not in _BOOKKEEPING and n not in (*layout.spans, layout.choice, layout.why)
    ]
    tasks: dict[str, tuple[str, ExportedTask]] = {}
    for place, row in rows:
        own = {keys[name]: cell.strip() for name, cell in row.items() if cell.strip()}
        with table.source.at(place):
            task = ExportedTask(
                id=own.get("id") or str(len(tasks) + 1), data={name: row[name] for name in fields if row[name]}
            )
            first = tasks.setdefault(task.id, (place, task))
            if first[1].data != task.data:
                raise InputError(f"task {task.id} has other data here than in {first[0]}. Give each task its own id.")
            if result := list(layout.result(row)):
                # Spreadsheets turn 1 into 1.0, and 9.5 into 9,5.
                annotator, seconds = (
                    own.get("annotator", "").removesuffix(".0"),
                    own.get("lead_time", "").replace(",", "."),
                )
                fields_of_answer = {"completed_by": annotator, "result": result, "lead_time": seconds or None}
                first[1].annotations.append(ExportedAnnotation.model_validate(fields_of_answer))
    return list(tasks.values())


def _json(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        value = json.loads(cell)
        json.dumps(value, ensure_ascii=False).encode()
        return value
    return None


def _regions(cell: str) -> list[dict[str, Any]]:
    if not cell.lstrip().startswith("[{"):
        return []
    values = _json(cell)
    if values is None and '"start"' in cell:
        raise InputError(
            f"the spans {cell[:40]!r}… are not valid JSON. Export them again: spreadsheets cut long cells."
        )
    return [value for value in values or () if isinstance(value, dict) and {"start", "end"} <= value.keys()]

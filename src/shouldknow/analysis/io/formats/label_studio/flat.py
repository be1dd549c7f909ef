"""JSON-MIN, CSV and TSV exports as tasks. They do not say which columns were imported and which were filled in."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.records import first_records
from shouldknow.analysis.io.formats.base import NotInFile, ReadOptions
from shouldknow.analysis.io.formats.label_studio.controls import LABEL_TAGS, TEXT_TAGS, Tag
from shouldknow.analysis.io.formats.label_studio.regions import is_dialogue
from shouldknow.analysis.io.formats.label_studio.tasks import ExportedAnnotation, ExportedTask
from shouldknow.analysis.io.formats.label_studio.values import METADATA, is_id, is_link
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import Table, find_table, key_of
from shouldknow.analysis.io.json_stream import too_deep

_FLAT = {"id", "annotator", "annotation_id"}
_BOOKKEEPING = _FLAT | {"created_at", "updated_at", "lead_time", "agreement", "", "unnamed_0"}
_ANSWERS = {"label", "relation", "class", "sentiment", "polarity", "intent", "choice", "choices", "answer"}
_SELDOM_ANSWERS = {
    *("name", "username", "customer", "product", "brand", "company", "store", "shop", "channel", "platform", "site"),
    *("country", "region", "city", "location", "year", "month", "time", "timestamp", "batch", "dataset", "index"),
    *("stars", "price", "likes", "count", "length"),
}
"""The last words of columns that are no rivals to one of `_ANSWERS`."""
_SHADOWED = "_data_"
"""Starts the column of a field that has a control's name."""
_LONGEST_CHOICE, _MANY = 100, 20
_Row = Mapping[str, str]


def flat_table(source: TextFile, options: ReadOptions) -> Table | None:
    """Return the table of a flat export, or None if the file is not one."""
    # JSON-MIN leaves the keys of an annotation out of a task that has none, so its first record may not show them.
    if source.is_json and "id" in source.first_record:
        flat = any("annotation_id" in record for record in first_records(source))
        if flat and "shouldknow" not in source.first_record:
            return find_table(source, lambda keys: 1)
    return find_table(source, lambda keys: set(keys) >= _FLAT, sheet=options.sheet)


def flat_tasks(table: Table, named: Mapping[str, str], tags: Sequence[Tag] | None) -> list[tuple[str, ExportedTask]]:
    """Return the tasks, each with its place. `tags` are those of the labeling config, if it is at hand."""
    rows = [(place, dict(zip(table.names, cells, strict=True))) for place, cells in table.rows()]
    keys = dict(zip(table.names, table.keys, strict=True))
    names = [name for name in table.names if keys[name] not in _BOOKKEEPING]
    owns = [{keys[name]: cell.strip() for name, cell in row.items() if keys[name] in _BOOKKEEPING} for _, row in rows]
    if tags is None:
        kinds = _span_columns(table.source, names, rows)
        with table.source.at(None):
            kinds |= _answer_columns(table, names, [row for _, row in rows], owns, named, kinds)
    else:
        kinds = {tag.name: tag.kind for tag in tags if tag.kind not in TEXT_TAGS and tag.name in names}
    fields = {name: name.removeprefix(_SHADOWED) for name in names if name not in kinds}
    tasks: dict[str, tuple[str, ExportedTask]] = {}
    for (place, row), own in zip(rows, owns, strict=True):
        with table.source.at(place):
            data = {field: _field(row[name]) for name, field in fields.items() if row[name]}
            task = ExportedTask(id=own.get("id") or str(len(tasks) + 1), data=data)
            first = tasks.setdefault(task.id, (place, task))
            if first[1].data != task.data:
                raise InputError(f"task {task.id} has other data here than in {first[0]}. Give each task its own id.")
            result = [entry for name, kind in kinds.items() for entry in _entries(name, kind, row[name].strip())]
            if result and _is_annotation(own):
                # Spreadsheets turn 1 into 1.0, and 9.5 into 9,5.
                answer: dict[str, Any] = {"completed_by": own.get("annotator", "").removesuffix(".0"), "result": result}
                answer |= {"id": own.get("annotation_id"), "updated_at": own.get("updated_at")}
                seconds = own.get("lead_time", "").replace(",", ".") or None
                first[1].annotations.append(ExportedAnnotation.model_validate({**answer, "lead_time": seconds}))
    return list(tasks.values())


def _is_annotation(own: _Row) -> bool:
    return bool(own.get("annotation_id") or own.get("annotator"))


def _span_columns(source: TextFile, names: Sequence[str], rows: Sequence[tuple[str, _Row]]) -> dict[str, str]:
    """Return the kind of each column whose cells show which control made them."""
    kinds = {}
    for name in names:
        for place, row in (pair for pair in rows if pair[1][name].lstrip().startswith(("[{", "{"))):
            with source.at(place):
                kind = next(filter(None, map(_kind, _values(row[name].strip()))), None)
            if kind:
                kinds[name] = kind
                break
    return kinds


def _kind(value: Mapping[str, Any]) -> str | None:
    if {"start", "end"} <= value.keys():
        return next((key for key in value if key.endswith("labels") or key == "taxonomy"), None)
    return next((key for key in value if key in (*LABEL_TAGS, "rating", "number")), None) if len(value) == 1 else None


def _answer_columns(
    table: Table,
    names: Sequence[str],
    rows: Sequence[_Row],
    owns: Sequence[_Row],
    named: Mapping[str, str],
    kinds: Mapping[str, str],
) -> dict[str, str]:
    """Return the columns of plain cells that hold the choice and the reason. Raises `InputError` if in doubt."""
    by_key = {key_of(name): name for name in names}
    why = by_key.pop(key_of(named.get("why", "why")), None)
    found = {why: "textarea"} if why else {}
    if label := named.get("label"):
        if key_of(label) not in by_key:
            cause = f"there is no column of choices called {label!r}. Choose from: {', '.join(by_key)}."
            raise NotInFile(cause).of("label")
        return found | {by_key[key_of(label)]: kinds.get(by_key[key_of(label)], "choices")}
    if label is not None or set(kinds.values()) & set(LABEL_TAGS):
        return found
    taken = {*map(key_of, named.values()), *OBVIOUS["text"], *OBVIOUS["query"], *OBVIOUS["gold"]}
    free = [name for key, name in by_key.items() if key not in taken and name not in kinds]
    annotated = [(own["id"], row) for row, own in zip(rows, owns, strict=True) if _is_annotation(own) and "id" in own]
    unseen = [row for row, own in zip(rows, owns, strict=True) if not _is_annotation(own)]
    possible = [name for name in free if _could_be_choices(name, [row[name] for _, row in annotated])]
    imported = _imported(table, possible, unseen)
    likely = [name for name in possible if name not in imported]
    answered = [name for name in likely if _SHADOWED + name in names or _varies(name, annotated)]
    obvious = [name for name in possible if key_of(name) in _ANSWERS]
    if len(answered) == 1 and set(obvious) <= {*answered, *imported}:
        return found | {answered[0]: "choices"}
    if obvious:
        likely = [name for name in likely if key_of(name).rpartition("_")[2] not in METADATA | _SELDOM_ANSWERS]
    elif len(likely) > 1 or kinds:
        likely = [name for name in likely if key_of(name) not in METADATA]
    # Beside spans, people need not have chosen anything.
    if len(likely) == 1 and (not kinds or likely[0] in obvious or _outputs(table)):
        return found | {likely[0]: "choices"}
    if doubtful := likely or obvious or (free if annotated and not kinds else []):
        raise InputError(
            f"this export does not say which columns were imported, and the label could be in"
            f"{' any of:' * (len(doubtful) > 1)} {', '.join(doubtful)}. Name one with --column label=NAME "
            "(none with --column label=), or give the project's --labeling-config FILE."
        )
    return found


def _could_be_choices(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    distinct = set(filled)
    if not filled or name.startswith(_SHADOWED) or _MANY <= len(distinct) > len(filled) * 0.9:
        return False
    # Choices such as 1 and 2, or P1 and P2, look like ids too, but are short.
    if is_id(name, [cell if len(cell) > 4 else "" for cell in distinct]) and key_of(name) not in _ANSWERS:
        return False
    return not any(len(cell) > _LONGEST_CHOICE or is_link(cell) or cell.startswith(("[{", "{")) for cell in distinct)


def _outputs(table: Table) -> Collection[str]:
    """Return the keys that JSON-MIN puts between `id` and `annotator`, if the task's data comes before them."""
    for _, record in table.source.json_records() if table.source.is_json else ():
        if record.get("annotation_id") and {"id", "annotator"} <= record.keys():
            keys = list(record)
            return (
                set(table.names) - set(keys[: keys.index("id")])
                if 0 < keys.index("id") < keys.index("annotator") - 1
                else ()
            )
    return ()


def _imported(table: Table, names: Sequence[str], unseen: Sequence[_Row]) -> set[str]:
    """Return the columns that are shown to be data: by their place, or by a value in a task that nobody annotated."""
    outputs = _outputs(table)
    return {name for name in names if (outputs and name not in outputs) or any(row[name].strip() for row in unseen)}


def _varies(name: str, annotated: Sequence[tuple[str, _Row]]) -> bool:
    """Return whether every annotation fills a column and two of one task differ in it, as imported data cannot."""
    cells = {(id, row[name]) for id, row in annotated}
    return all(cell for _, cell in cells) and len(cells) > len({id for id, _ in cells})


def _entries(name: str, kind: str, cell: str) -> Iterator[dict[str, Any]]:
    if not cell:
        return
    if values := [(found, value) for value in _values(cell) if (found := kind if kind in value else _kind(value))]:
        yield from ({"from_name": name, "type": found, "value": value} for found, value in values)
    elif not kind.endswith("labels"):
        several = _json(cell) if cell.startswith('["') else None
        yield {"from_name": name, "type": kind, "value": {"text" if kind == "textarea" else kind: several or [cell]}}


def _field(cell: str) -> Any:
    return turns if cell.startswith("[{") and is_dialogue(turns := _json(cell)) else cell


def _json(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        value = json.loads(cell)
        if "\\u" in cell:
            # Raises for half of an emoji.
            json.dumps(value, ensure_ascii=False).encode()
        return None if cell.count("[") + cell.count("{") > limits.NESTING and too_deep(value) else value
    return None


def _values(cell: str) -> list[dict[str, Any]]:
    """Return the objects in a cell that holds one, or a list of them."""
    if not cell.startswith(("[{", "{")):
        return []
    values = _json(cell)
    if values is None and re.search(r'"(start|taxonomy|choices)"\s*:', cell):
        raise InputError(f"the answer {cell[:40]!r}… is not valid JSON. Export it again: spreadsheets cut long cells.")
    return [value for value in (values if isinstance(values, list) else [values]) if isinstance(value, dict)]

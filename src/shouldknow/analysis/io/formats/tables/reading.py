"""A table as instances: a row for each or, with an `annotator` column, a row for each judgment."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import JsonValue, TypeAdapter, ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Instance, Judgment, Span
from shouldknow.analysis.core.text import CharacterEntity, in_code_points, instance_from_text, occurrences, words_in
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import (
    LooseJudgments,
    ReadOptions,
    SeenIds,
    check_entities,
    check_names,
    whole_number,
)
from shouldknow.analysis.io.formats.inline_tags import TAG, untagged
from shouldknow.analysis.io.formats.jsonl import positions_of
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS, Columns, choose_columns, fit_with
from shouldknow.analysis.io.formats.tables.grid import Table, find_table, key_of, side_table
from shouldknow.analysis.io.formats.tables.header import is_header
from shouldknow.analysis.io.parquet import class_columns

JUDGMENT_ROLES = ("id", "annotator", "label", "highlights", "why")
Row = Mapping[str, str]
_SPANS, _PHRASES, _META = TypeAdapter(list[Span]), TypeAdapter(list[str]), TypeAdapter(dict[str, JsonValue])
log = logging.getLogger(__name__)


def data_table(source: TextFile, options: ReadOptions) -> Table | None:
    """Return the table that has a column of text, if the file holds one."""
    fit, check = fit_with(options.columns, "text"), None if "text" in options.columns else is_header
    return find_table(source, fit, sheet=options.sheet, format=options.format, is_header=check)


def recognises(source: TextFile, options: ReadOptions) -> bool:
    """Return whether the file holds a table with a column of text."""
    return data_table(source, options) is not None


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read the table that `recognises` has found."""
    table = data_table(source, options)
    assert table is not None
    if source.container == "parquet" and "label" not in options.columns:
        with source.open_bytes() as stream, source.at(None):
            classes, roles = class_columns(stream), choose_columns(table.names, options.columns)
        free = [name for name in classes if table.names.index(name) not in roles.values()]
        if len(free) == 1 and roles.keys().isdisjoint({"label", "gold"}):
            options = replace(options, columns={**options.columns, "label": free[0]})
    return read_table(table, options)


def read_table(table: Table, options: ReadOptions) -> Dataset:
    """Return the data set in a table's rows, wherever they come from."""
    source = table.source
    columns = Columns.of(table, options.columns)
    if "highlights" in columns.roles and "label" not in columns.roles:
        raise InputError("has highlights but no label for them to justify. Name one with --column.", path=source.path)
    judged = "annotator" in columns.roles
    instances: dict[str, Instance] = {}
    numbers: dict[str, str] = {}
    judgments, seen, moved = [], SeenIds(), []
    for place, cells in table.rows():
        with source.at(place):
            row, others = columns.split(cells)
            instance = _instance(row, others, str(len(instances) + 1), judged=judged)
            if judged and "id" not in row:
                # Without ids, judgments of the same content are of one instance.
                instance = replace(instance, id=numbers.setdefault(instance.content_key, instance.id))
            first = instances.setdefault(instance.id, instance)
            if first is instance or not judged:
                seen.add(instance.id, place)
            elif first.content_key != instance.content_key:
                raise InputError(f"an earlier row gives {first.id!r} another text or other entities. Correct one.")
            if instance.label and first.label is None:
                instances[first.id] = replace(first, label=instance.label)
            elif instance.label and instance.label.casefold() != str(first.label).casefold():
                raise InputError(f"an earlier row gives {first.id!r} the gold label {first.label!r}. Correct one.")
            judgments += _judgments(row, first, judged=judged)
        if "why" in row and not row.keys() & {"annotator", "highlights"}:
            source.account.leave_out("written explanation", "with no annotator", place=place)
        if instance.subject and not _names_agree(row, instance):
            moved.append(place)
    if moved:
        message = "%s, %s: an entity's name is not the text at its offsets, in %s from here on. The offsets count."
        log.warning(message, source.path, moved[0], counted(len(moved), "row"))
    return Dataset(tuple(instances.values()), tuple(judgments))


def judgments_table(source: TextFile, options: ReadOptions) -> Table | None:
    """Return the table with a column each for an id, an annotator and a label, if the file holds one."""
    needed = [{*OBVIOUS[role], key_of(options.columns.get(role) or role)} for role in JUDGMENT_ROLES[:3]]

    def fit(keys: Sequence[str]) -> int:
        # A table with a row for each word is XCrowd's, even if it has lost a column.
        return "token" not in keys and all(names.intersection(keys) for names in needed)

    return side_table(source, fit, options)


def read_judgments(table: Table, named: Mapping[str, str], own: Collection[str]) -> Iterator[LooseJudgments]:
    """Yield each row's judgment. A column named for the data counts here too, unless one has the role's own name."""
    shared = {role for role in named if named[role] and key_of(named[role]) in table.keys and role not in table.keys}
    columns = Columns.of(table, {r: named[r] for r in JUDGMENT_ROLES if r in own or r in shared}, JUDGMENT_ROLES)
    table.source.account.roles.pop("meta", None)
    for place, cells in table.rows():
        with table.source.at(place):
            row, _ = columns.split(cells)
        yield LooseJudgments(row.get("id", ""), place, partial(_judgments, row, judged=True))


def _instance(row: Row, others: Mapping[str, JsonValue], default_id: str, *, judged: bool) -> Instance:
    check_names(
        cell
        for role, cell in row.items()
        if role not in ("text", "query", "highlights", "why", "meta", "subject", "object")
    )
    text, subject, object = row.get("text", ""), None, None
    if "subject_start" not in row and TAG.search(text):
        text, subject, object = untagged(text)
    unused = {"label": row["label"]} if not judged and row.keys() >= {"label", "gold"} else {}
    instance = instance_from_text(
        row.get("id", default_id),
        text,
        subject=_entity(row, "subject", text, subject),
        object=_entity(row, "object", text, object),
        query=row.get("query"),
        label=row.get("gold", None if judged else row.get("label")),
        group=row.get("group", ""),
        meta={**others, **unused, **meta_of(row)},
    )
    return check_entities(instance)


def _names_agree(row: Row, instance: Instance) -> bool:
    entities = {"subject": instance.subject, "object": instance.object}
    names = ((instance.name(entity), row[role]) for role, entity in entities.items() if entity and role in row)
    return all(found.casefold().split() == given.casefold().split() for found, given in names)


def _entity(row: Row, role: str, text: str, tagged: CharacterEntity | None) -> CharacterEntity | None:
    kind = row.get(f"{role}_type", "")
    if tagged:
        return *tagged[:2], kind or tagged[2]
    if f"{role}_start" in row or f"{role}_end" in row:
        span = _offset(row, f"{role}_start"), _offset(row, f"{role}_end")
        return *in_code_points(span, text, row.get(role)), kind
    if role not in row:
        return None
    return *_only(row[role], text, role, f"Add {role}_start and {role}_end, or tag it as in <e1>Ada</e1>."), kind


def _offset(row: Row, role: str) -> int:
    if (number := whole_number(row.get(role))) is not None:
        return number
    raise InputError(f"{role} is {row.get(role, '')[:40]!r}. Write a whole number of characters, counted from 0.")


def _only(phrase: str, text: str, what: str, remedy: str) -> Span:
    found = occurrences(phrase, text)
    if len(found) != 1:
        raise InputError(f"the {what} {phrase[:80]!r} occurs {len(found)} times in the text, not once. {remedy}")
    return found[0]


def meta_of(row: Row) -> dict[str, JsonValue]:
    """Return the metadata in a row's `meta` cell, which is a JSON object or any text."""
    try:
        return _META.validate_json(row.get("meta", "{}"))
    except ValidationError:
        return {"meta": row["meta"]}


def _judgments(row: Row, instance: Instance, *, judged: bool) -> list[Judgment]:
    if not row.keys() & ({"annotator", "label", "highlights"} if judged else {"highlights"}):
        return []
    if "label" not in row or (judged and "annotator" not in row):
        raise InputError(f"the {'annotator' if 'label' in row else 'label'} is empty. Fill it in, or remove the row.")
    marked = _highlights(row.get("highlights", ""), instance)
    return [Judgment(instance.id, row.get("annotator", "table"), row["label"], marked, why=row.get("why", ""))]


def _highlights(cell: str, instance: Instance) -> frozenset[int]:
    remedy = "Give offsets, as in [[4, 11], [20, 25]]."
    if not re.fullmatch(r"\[[\d\s\[\],.-]*\]", cell):
        phrases = filter(None, map(str.strip, _phrases(cell, instance.text)))
        return words_in(instance, [_only(phrase, instance.text, "highlight", remedy) for phrase in phrases])
    try:
        return positions_of(instance, _SPANS.validate_json(cell))
    except ValidationError:
        raise InputError(f"the highlights {cell[:80]!r} are not a list of pairs. {remedy}") from None


def _phrases(cell: str, text: str) -> list[str]:
    """Return the phrases of a JSON list, or else those between bars."""
    if cell.startswith('["') and cell not in text:
        with suppress(ValidationError):
            return _PHRASES.validate_json(cell)
    return cell.split("|")

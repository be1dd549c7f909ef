"""doccano's exports of text classification, spans and relations, alone or in the zip archive that it downloads."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from pydantic import Field, model_validator

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Span
from shouldknow.analysis.core.text import check_span, split_words
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.fields import ROLES, as_name, choose_fields, plain
from shouldknow.analysis.io.formats.annotations.judgments import AnnotatedText, Annotation
from shouldknow.analysis.io.formats.annotations.markup import Link, Markup, Region, only_label
from shouldknow.analysis.io.formats.annotations.records import (
    Records,
    all_keys,
    dataset_from,
    first_records,
    instance_in,
    records_in,
)
from shouldknow.analysis.io.formats.base import Format, Name, ReadOptions, Record
from shouldknow.analysis.io.formats.tables.columns import KNOWN, OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import Table, find_table, key_of

_LABELS = ("label", "labels", "cats", "categories")
_OWN = {*_LABELS, "entities", "relations", "annotations", "annotation_approver", "meta", "user"}
_HEADERS = (
    {"id", "text", "label", "comments"},
    {"id", "data", "label"},
    {"id", "text", "label", "user", "annotation_approver"},
)
_JOINED = re.compile(r"[^#]+(#[^#]+)+")
"""Several labels in a cell."""
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


class _Mark(Record):
    """A label of a span or, without offsets, of the text. Before version 1.3 it is a number, and has a `user`."""

    label: Name
    id: Name = ""
    start_offset: int | None = None
    end_offset: int | None = None
    user: Name = ""

    @model_validator(mode="before")
    @classmethod
    def _any_shape(cls, value: Any) -> Any:
        if isinstance(value, list) and len(value) == 3:
            return dict(zip(("start_offset", "end_offset", "label"), value, strict=True))
        return value if isinstance(value, dict) else {"label": value}


class _Relation(Record):
    from_id: Name
    to_id: Name
    type: Name = ""


class _Example(Record):
    label: list[_Mark] = Field(default_factory=list)
    entities: list[_Mark] = Field(default_factory=list)
    annotations: list[_Mark] = Field(default_factory=list)
    relations: list[_Relation] = Field(default_factory=list)


def recognises(source: TextFile, options: ReadOptions) -> bool:
    """Return whether a file is one of doccano's exports that a table or our own lines would not read as well."""
    if options.columns.keys() - set(ROLES):
        return False
    if source.is_json:
        records = first_records(source)
        texts = {"text", "data", options.columns.get("text")}
        return all(_could_be_doccano(record, texts) for record in records[:1]) and any(map(_is_doccano, records))
    if source.container:
        return bool(_members(source))
    table = _table(replace(source, account=Account()))
    if table is None or "annotation_id" in table.keys:
        return False
    if options.format or "annotation_approver" in table.keys:
        return True
    if "data" in table.keys and {*OBVIOUS["text"]}.isdisjoint(table.keys):
        return options.columns.get("text", "data").lower() == "data" and KNOWN.isdisjoint(
            {*table.keys} - {"id", "label"}
        )
    return any(_JOINED.fullmatch(cells[table.keys.index("label")]) for _, cells in table.rows())


def _could_be_doccano(record: Mapping[str, Any], texts: set[str | None]) -> bool:
    labelled = not isinstance(record.get("label"), list) and any(plain(record.get(key)) for key in OBVIOUS["label"])
    foreign = not record.keys().isdisjoint({"shouldknow", "judgments", "tokens", "annotation_id"})
    return any(isinstance(value, str) for key, value in record.items() if key in texts) and not (labelled or foreign)


def _is_doccano(record: Mapping[str, Any]) -> bool:
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    marks = (part for key in ("entities", "relations", "annotations") for part in lists.get(key, ()))
    return (
        not lists.keys().isdisjoint({"label", "Comments"})
        or "annotation_approver" in record
        or any(not isinstance(part, dict) for key in ("labels", "cats") for part in lists.get(key, ()))
        or any(
            isinstance(m, dict) and ("start_offset" in m or "from_id" in m or m.keys() >= {"label", "user"})
            for m in marks
        )
    )


def _table(source: TextFile) -> Table | None:
    return find_table(source, lambda keys: any(header <= set(keys) for header in _HEADERS))


def _members(source: TextFile) -> dict[str, TextFile]:
    """Return the files in a zip archive of exports, by the annotator that each is named after."""
    try:
        with source.open_bytes() as stream, zipfile.ZipFile(stream) as archive:
            files = [f for f in archive.infolist() if f.file_size and not PurePath(f.filename).name.startswith(".")]
            if not all(file.filename.endswith((".json", ".jsonl", ".csv")) for file in files):
                return {}
            if sum(file.file_size for file in files) > limits.UNPACKED_BYTES:
                raise InputError(f"unpacks to over {limits.UNPACKED_BYTES:,} bytes. Split it.", path=source.path)
            held = {file.filename: archive.read(file) for file in files}
            for content in held.values():
                content.decode()
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        return {}
    members = (TextFile(source.path / name, "utf-8-sig", content) for name, content in held.items())
    return {member.path.stem: member for member in members if member.first_lines}


def _records(source: TextFile) -> Records:
    if source.is_json:
        yield from records_in(source)
        return
    table = _table(source) or find_table(source, lambda keys: "label" in keys and not {"text", "data"}.isdisjoint(keys))
    if table is None:
        raise InputError("is not a JSONL, JSON or CSV export of doccano.", path=source.path)
    label = table.names[table.keys.index("label")]
    for place, row in records_in(table):
        cell = row.pop(label, "").strip()
        if "annotation_approver" in table.keys:
            mark = {key: row.pop(key, None) for key in ("user", "start_offset", "end_offset")}
            yield place, row | {"annotations": [mark | {"label": cell}]}
        else:
            yield place, row | {"label": cell.split("#") if _JOINED.fullmatch(cell) else [cell]}


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Return an instance for each text or linked pair. Records with the same id are several people's."""
    files, named = (_members(source) if source.container else {}) or {"": source}, options.columns
    rows = [(user, file, *placed) for user, file in files.items() for placed in _records(file)]
    if not rows:
        return Dataset(())
    keys = all_keys(row[2:] for row in rows)
    with source.at(None):
        text = {"text": "data"} if {"text", "data"}.intersection(map(key_of, keys)) == {"data"} else {}
        roles = ("text", "id", "query", "group", "gold", "annotator", *named.keys() & {"label", "why"})
        fields = choose_fields([k for k in keys if k not in _OWN or k in named.values()], text | dict(named), *roles)
        if "text" not in fields:
            raise InputError("has no key with a text. Name one with --column text=NAME.")
    if "label" not in named and (label := next((key for key in _LABELS if key in keys), None)):
        fields["label"] = label
    source.account.roles |= fields
    texts: dict[tuple[str, str], AnnotatedText] = {}
    for number, (user, file, place, record) in enumerate(rows, 1):
        with file.at(place):
            user = as_name(record.get(fields.get("annotator", ""), user if user not in ("all", "unknown") else ""))
            annotations = list(_annotations(record, fields, user))
            id = as_name(record.get(fields.get("id", ""), ""))
            same = id or f" {number}", plain(record.get(fields["text"]))
            if same not in texts:
                meta = record.get("meta")
                data = {k: v for k, v in record.items() if (k not in _OWN and v != []) or k in fields.values()}
                data = (meta if isinstance(meta, dict) else {}) | data
                whole = instance_in(str(number), data, fields, has_spans=any(a.markup.regions for a in annotations))
                texts[same] = AnnotatedText(place if file is source else f"{file.path.name}, {place}", whole, [])
        texts[same] = texts[same]._replace(annotations=[*texts[same].annotations, *annotations])
    chooses = any(annotation.markup.labels for text in texts.values() for annotation in text.annotations)
    return dataset_from(source, list(texts.values()), options, chooses=chooses)


def _annotations(record: Mapping[str, Any], fields: Mapping[str, str], user: str) -> Iterator[Annotation]:
    """Yield what each person marked in a record. An export lists a text that nobody has seen, too, with nothing."""
    labels, text = record.get(fields.get("label", ""), []), plain(record.get(fields["text"]))
    example = _Example.model_validate({**record, "label": labels if isinstance(labels, list) else [labels]})
    marks = [m for m in (*example.label, *example.entities, *example.annotations) if m.label or m.end_offset]
    for name in dict.fromkeys(mark.user for mark in marks) or [""] * bool(example.relations):
        own = [mark for mark in marks if mark.user == name]
        placed = [mark for mark in own if mark.start_offset is not None or mark.end_offset is not None]
        spans = _in_code_points([(mark.start_offset or 0, mark.end_offset or 0) for mark in placed], text)
        regions = [Region(span, mark.label, "spans") for span, mark in zip(spans, placed, strict=True)]
        by_id = {mark.id: region for mark, region in zip(placed, regions, strict=True)}
        links = [Link(by_id.get(r.from_id), by_id.get(r.to_id), [r.type] * bool(r.type)) for r in example.relations]
        chosen = [mark.label for mark in own if mark.start_offset is None and mark.end_offset is None]
        only_label(chosen)
        yield Annotation(Markup(chosen, regions, links, plain(record.get(fields.get("why", "")))), name or user)


def _in_code_points(spans: list[Span], text: str) -> list[Span]:
    """Return the spans, checked. They count UTF-16 units, as a browser does, if more of them fit words that way."""
    if spans and _BEYOND_16_BITS.search(text):
        points = [at for at, character in enumerate(text + " ") for _ in range(1 + (character > "\uffff"))]
        starts, ends = (set(edges) for edges in zip(*split_words(text), strict=True))
        if all(0 <= edge < len(points) for span in spans for edge in span):
            units = [(points[start], points[end]) for start, end in spans]
            spans = max(spans, units, key=lambda found: sum((start in starts) + (end in ends) for start, end in found))
    for span in spans:
        check_span(span, len(text), what="span", unit="characters")
    return spans


DOCCANO = Format("doccano", recognises, read)

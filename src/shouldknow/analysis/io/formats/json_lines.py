"""Reads JSON records with a `text` or `words` key: as our own format or, if they are flat, by a table's rules."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats import jsonl
from shouldknow.analysis.io.formats.base import Format, NotInFile, ReadOptions, text_writer
from shouldknow.analysis.io.formats.inline_tags import TAG
from shouldknow.analysis.io.formats.tables.columns import choose_columns
from shouldknow.analysis.io.formats.tables.grid import Records, Table, names_in
from shouldknow.analysis.io.formats.tables.reading import read_table

_ONLY_OURS = frozenset({"shouldknow", "words", "lines", "judgments", "verdicts", "exhaustive", "aggregate"})
_PLAIN = ("id", "text", "query", "group", "label")
_ROLES = (*_PLAIN, "words", "subject", "object", "judgments", "verdicts")
_Listed = Sequence[tuple[str, Any]]
log = logging.getLogger(__name__)


def _is_flat(record: Any) -> bool:
    if not isinstance(record, dict) or not _ONLY_OURS.isdisjoint(record):
        return False
    return not isinstance(record.get("subject"), dict) and not isinstance(record.get("object"), dict)


def _has_tags(record: Any) -> bool:
    return isinstance(record.get("text"), str) and TAG.search(record["text"]) is not None


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    first = source.first_record
    return bool({"text", "words"} & first.keys()) and not (options.columns and _is_flat(first))


def _read(source: TextFile, options: ReadOptions) -> Dataset:
    records: Records = source.json_records()
    if not options.format and _is_flat(source.first_record):
        records = list(records)
        if all(_is_flat(record) for _, record in records):
            return _read_flat(source, records)
    named = {} if "shouldknow" in source.first_record else options.columns
    return jsonl.dataset_of(source, _noted(source, records, {r: name for r, name in named.items() if r != name}))


def _read_flat(source: TextFile, records: _Listed) -> Dataset:
    """Read by a table's rules. Beside `text` and `label`, keys that cannot play their roles are metadata."""
    names, tagged = names_in(records), any(_has_tags(record) for _, record in records)
    listed = any(isinstance(record.get("label"), list) for _, record in records)
    misfit, table, judged = None, replace(source, account=Account()), False
    try:
        with source.at(None):
            roles = {role: names[column] for role, column in choose_columns(names, {}).items()}
        unused = _not_roles(records, roles) if "label" in names and roles.keys() & {"annotator", "gold"} else {}
        judged = "annotator" in roles.keys() - unused.keys()
        others = (
            r for r, name in roles.items() if r not in unused and (name != r or r not in (*_PLAIN, "meta", "why"))
        )
        if tagged or listed or any(others):
            rows = Table.of_records(table, names, lambda: records, typed=True)
            dataset = read_table(rows, ReadOptions(columns=unused))
            vars(source.account).update(vars(table.account), table="")
            return dataset
    except InputError as error:
        if tagged or listed or judged or "label" not in names:
            raise
        misfit = error
    try:
        dataset = jsonl.dataset_of(source, _noted(source, records, {}))
    except InputError as error:
        raise misfit or error from None
    if misfit:
        log.warning("%s Until then, the keys that our own format lacks are kept as metadata.", misfit)
    return dataset


def _not_roles(records: _Listed, roles: Mapping[str, str]) -> dict[str, str]:
    """Return the roles whose keys only say who gave each item's one label, or whether it was checked."""

    def values(role: str) -> list[Any]:
        return [record.get(roles.get(role)) for _, record in records]

    items = {repr(item) for item in zip(*map(values, ("id", "text", "query", "subject", "object")), strict=True)}
    flag = {type(gold) for gold in values("gold")} - {type(None), *map(type, values("label"))} == {bool}
    judged = len(items) < len(records) or roles.keys() & {"highlights", "why", *["gold"] * (not flag)}
    return dict.fromkeys(["annotator"] * (not judged) + ["gold"] * flag, "")


def _noted(source: TextFile, records: Records, named: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """Yield the records with the keys that the user named in their roles, and then note which keys there were."""
    keys: dict[str, Any] = {}
    for place, record in records:
        if isinstance(record, dict):
            keys.update(record)
            if named:
                kept = {key: value for key, value in record.items() if key not in named and key not in named.values()}
                record = kept | {role: record.get(name) for role, name in named.items()}
        yield place, record
    for role, name in named.items():
        if name and (name not in keys or role not in _PLAIN):
            cause = f"is in our own format, and has no key {name!r} that can be the {role}. Check --column."
            raise NotInFile(cause, path=source.path).of(role)
    if "shouldknow" not in keys and _has_tags(keys) and "subject" not in keys:
        log.warning('%s: tags such as <e1> stay in the text. Beside "judgments", give a "subject".', source.path)
    used = {role: named.get(role, role) for role in _ROLES if named.get(role, role) in keys}
    others = [key for key in keys if key not in (*_ONLY_OURS, *used.values())]
    source.account.note_roles(used, others)


JSONL = Format("jsonl", _recognises, _read, text_writer(jsonl.write), holds_judgments=True)

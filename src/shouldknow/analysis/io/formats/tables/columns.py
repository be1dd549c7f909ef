"""Which column of a table plays which role: those that the user names, and those whose names are obvious."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.io.formats.base import NotInFile
from shouldknow.analysis.io.formats.tables.formulas import unguarded
from shouldknow.analysis.io.formats.tables.grid import Fit, Table, Typed, key_of

_TERMS = ("term", "aspect", "aspect_term")
_ENTITIES = {
    "subject": ("subject", "subj", "head", "e1", "entity1", "entity_1", *_TERMS),
    "object": ("object", "obj", "tail", "e2", "entity2", "entity_2"),
}
OBVIOUS: dict[str, tuple[str, ...]] = {
    "id": ("id", "item_id", "instance_id"),
    "text": (
        *("text", "sentence", "review", "content", "body", "document", "passage", "comment", "message", "tweet"),
        *("essay", "review_text", "comment_text", "full_text"),
    ),
    "query": ("query", "question", "claim"),
    "group": ("group", "doc_id", "docid", "document_id"),
    "label": ("label", "relation", "class", "category", "sentiment", "polarity", "intent"),
    "gold": ("gold", "gold_label", "true_label"),
    **_ENTITIES,
    **{
        f"{role}_{part}": tuple(f"{name}_{part}" for name in names)
        for role, names in _ENTITIES.items()
        for part in ("start", "end", "type")
    },
    "annotator": ("annotator", "annotator_id", "worker", "worker_id", "rater"),
    "highlights": ("highlights", "highlight"),
    "why": ("why",),
    "meta": ("meta",),
}
"""The names that give a column each role. The role's own name wins over the others."""
KNOWN = frozenset(name for names in OBVIOUS.values() for name in names)


def fit_with(named: Mapping[str, str], *needed: str) -> Fit:
    """Return the test that a header has a column for each of the `needed` roles."""
    if unknown := named.keys() - OBVIOUS.keys():
        raise unknown_name("column role", min(unknown), OBVIOUS)
    given = {role: key_of(name) for role, name in named.items()}
    known = KNOWN | set(filter(None, given.values()))

    def fit(keys: Sequence[str]) -> int:
        choices = ({given[role]} if role in given else set(OBVIOUS[role]) for role in needed)
        return len(known.intersection(keys)) if all(names.intersection(keys) for names in choices) else 0

    return fit


@dataclass(frozen=True)
class Columns:
    roles: dict[str, int]
    others: dict[str, int]
    """By their names as written."""
    guarded: bool

    @classmethod
    def of(cls, table: Table, named: Mapping[str, str], roles: Sequence[str] = tuple(OBVIOUS)) -> "Columns":
        """Return the table's columns, and note them in its account. `named` maps a role to a column, or to ""."""
        with table.source.at(None):
            found = choose_columns(table.names, named, roles)
        others: dict[str, int] = {}
        for column, name in enumerate(table.names):
            if name and column not in found.values():
                others[name if name not in others else f"{name} ({column + 1})"] = column
        table.source.account.note_roles({role: table.names[column] for role, column in found.items()}, others)
        return cls(found, others, guarded=not (table.source.container or table.source.is_json))

    def split(self, cells: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
        """Return a row's filled cells by role, and the others by name. Only the text keeps the spaces around it."""
        if self.guarded:
            cells = [unguarded(cell) if cell[:1] == "'" else cell for cell in cells]
        row = {role: str(cells[n]) if role == "text" else cells[n].strip() for role, n in self.roles.items()}
        for role in ("label", "gold"):
            if row.get(role, "").endswith((".0", "]")):
                row[role] = _label(row[role])
        others = ((name, cells[n]) for name, n in self.others.items() if cells[n].strip())
        return (
            {role: cell for role, cell in row.items() if cell},
            {name: cell.value if isinstance(cell, Typed) else cell for name, cell in others},
        )


def _label(cell: str) -> str:
    listed = None
    with suppress(ValueError, RecursionError):
        listed = json.loads(cell if '"' in cell else cell.replace("'", '"'))
    if isinstance(listed, list) and all(isinstance(label, str | int) for label in listed):
        if len(listed) > 1:
            raise InputError(f"there are several labels, {cell[:80]}, and shouldknow needs one. Keep one an item.")
        return str(listed[0]).strip().encode(errors="replace").decode() if listed else ""
    # A column of numbers with a gap in it comes back from pandas with 1.0 for 1.
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", cell)


def choose_columns(
    names: Sequence[str], named: Mapping[str, str], roles: Sequence[str] = tuple(OBVIOUS)
) -> dict[str, int]:
    """Return the index among `names` of the column for each role that has one."""
    keys, found = [key_of(name) for name in names], {}
    for role, name in named.items():
        if name and key_of(name) not in keys:
            cause = f"there is no column {name!r}. The columns are: {', '.join(filter(None, names))}."
            raise NotInFile(cause).of(role)
        if name:
            found[role] = names.index(name) if name in names else keys.index(key_of(name))
    free = [(column, key) for column, key in enumerate(keys) if column not in found.values()]
    for role in (role for role in roles if role not in named):
        columns = [column for column, key in free if key == role] or [c for c, key in free if key in OBVIOUS[role]]
        if len(columns) > 1:
            choices = " and ".join(repr(names[column]) for column in columns)
            raise InputError(
                f"both {choices} could be the {role}. Choose one, as in --column {role}={keys[columns[0]]}."
            )
        if columns:
            found[role] = columns[0]
    # A lone "subject" is more often an e-mail's than an entity.
    paired = {"object", "object_start", "subject_start", "subject_type"} & found.keys()
    if "subject" in found and "subject" not in named and not paired and keys[found["subject"]] not in _TERMS:
        del found["subject"]
    return found

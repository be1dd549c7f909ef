"""An instance from the fields that a user imported into an annotation tool."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.base import Name, NotInFile, check_entities
from shouldknow.analysis.io.formats.jsonl import EntityRecord
from shouldknow.analysis.io.formats.tables.columns import choose_columns

ROLES = ("text", "id", "query", "group", "gold", "label", "highlights", "why", "annotator")
"""Those that `--column` can name in an annotation tool's file."""
as_name = TypeAdapter[str](Name).validate_python


def choose_fields(names: Iterable[str], named: Mapping[str, str], *roles: str) -> dict[str, str]:
    """Return the field for each of `roles` that the user named or that has an obvious name."""
    if unknown := named.keys() - set(ROLES):
        raise NotInFile(f"this format has no {min(unknown)!r} to name. Choose from: {', '.join(ROLES)}.").of(
            min(unknown)
        )
    listed = list(names)
    columns = choose_columns(listed, {role: name for role, name in named.items() if role in roles}, roles)
    return {role: listed[column] for role, column in columns.items()}


def plain(value: object) -> str:
    """Return a string or a number as text, and anything else as ""."""
    return str(value) if isinstance(value, str | int | float) else ""


def instance_of(id: str, text: str, data: Mapping[str, Any], fields: Mapping[str, str], **entities: Any) -> Instance:
    """Return the instance of a text. `fields` maps roles to keys of `data`, and its other keys become `meta`."""
    meta = dict(data)
    found = {role: value for role, name in fields.items() if (value := meta.pop(name, None)) is not None}
    for role in ("subject", "object"):
        if isinstance(meta.get(role), dict):
            entity = EntityRecord.model_validate(meta.pop(role))
            entities[role] = entity.start, entity.end, entity.type
    own_id, label, group = [as_name(found[role]) if role in found else "" for role in ("id", "gold", "group")]
    query = plain(found.get("query")) or None
    return check_entities(
        instance_from_text(own_id or id, text, label=label or None, group=group, query=query, meta=meta, **entities)
    )

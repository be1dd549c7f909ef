"""Entities marked inside a text, as in `<e1>Ada</e1>` or `[E1]Ada[/E1]`."""

import re

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import CharacterEntity

_ROLES = {"e1": "subject", "subj": "subject", "e2": "object", "obj": "object"}
TAG = re.compile(rf"[<\[](/?)({'|'.join(_ROLES)})(?::([^<>\[\]]{{1,100}}))?[>\]]", re.IGNORECASE | re.ASCII)


def untagged(marked: str) -> tuple[str, CharacterEntity | None, CharacterEntity | None]:
    """Return the text without its tags, the subject and the object. `<e1:Person>` also gives a type."""
    edges: dict[str, list[tuple[bool, int, str]]] = {"subject": [], "object": []}
    removed = 0
    for tag in TAG.finditer(marked):
        edges[_ROLES[tag[2].lower()]].append((bool(tag[1]), tag.start() - removed, tag[3] or ""))
        removed += len(tag[0])
    entities: list[CharacterEntity | None] = []
    for role, found in edges.items():
        if [closes for closes, _, _ in found] not in ([], [False, True]):
            raise InputError(f"the {role}'s tags are not one pair. Open and close it once, as in <e1>Ada</e1>.")
        entities.append((found[0][1], found[1][1], found[0][2]) if found else None)
    return TAG.sub("", marked), entities[0], entities[1]


def refuse_tags(instance: Instance) -> None:
    """Raise if the text holds what would be read back as a tag."""
    if TAG.search(instance.text):
        raise InputError(f"the text of {instance.id!r} holds what would be read back as an entity's tag. Use jsonl.")


def tagged(instance: Instance) -> str:
    """Return the text with `<e1>` around the subject and `<e2>` around the object."""
    refuse_tags(instance)
    tags = []
    for name, entity in (("e1", instance.subject), ("e2", instance.object)):
        if entity:
            start, end = instance.characters(entity.start, entity.end)
            tags += [(start, 1, f"<{name}>"), (end, 0, f"</{name}>")]
    text = instance.text
    for offset, _, tag in sorted(tags, reverse=True):
        text = text[:offset] + tag + text[offset:]
    return text

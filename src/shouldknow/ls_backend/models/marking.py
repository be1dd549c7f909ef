"""An instance as one string, with its entities marked as a model expects."""

import logging
from dataclasses import dataclass

from shouldknow.analysis.core.records import Entity, Instance, Span
from shouldknow.ls_backend.models.spec import Markers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marks:
    """What stands before and after an entity, and perhaps in its place."""

    before: str = ""
    after: str = ""
    instead: str = ""


@dataclass(frozen=True)
class MarkedText:
    text: str
    offsets: tuple[Span, ...]
    """Where each word now lies. The words of a replaced entity all lie on its replacement."""
    openings: tuple[Span, ...]
    """Where the mark before each entity lies. Empty where it has none."""
    closings: tuple[Span, ...]


class Marking:
    """The user's scheme, for a model that we did not train."""

    def __init__(self, scheme: Markers) -> None:
        self._scheme, self._warned = scheme, False

    def apply(self, instance: Instance, words: list[str] | None = None) -> MarkedText:
        if instance.entities and self._scheme is Markers.NONE and not self._warned:
            self._warned = True
            log.warning("The data has entities, but the model is not shown them. If it expects marks, set --markers.")
        if words is None and not instance.entities:
            return MarkedText(instance.text, instance.offsets, (), ())
        return mark(instance, [_marks(self._scheme, e, second) for second, e in enumerate(instance.entities)], words)


def _marks(scheme: Markers, entity: Entity, second: int) -> Marks:
    if scheme is Markers.TYPED_PUNCTUATION:
        outer, inner = ("@*", "#^")[second]
        kind = entity.type.replace("_", " ").lower()
        return Marks(f"{outer} {inner} {kind} {inner}" if kind else outer, outer)
    if scheme is Markers.TAGS:
        return Marks(f"[E{second + 1}]", f"[/E{second + 1}]")
    if scheme is Markers.ENTITY_MASKS:
        role = ("SUBJ", "OBJ")[second]
        return Marks(instead=f"[{role}-{entity.type}]" if entity.type else f"[{role}]")
    return Marks()


def mark(instance: Instance, marks: list[Marks], words: list[str] | None = None) -> MarkedText:
    """Return the text with `marks` around its entities, and `words` (empty to remove one) in place of its own."""
    entities = list(zip(instance.entities, marks, strict=True))
    parts: list[str] = []
    length = 0

    def add(part: str) -> Span:
        nonlocal length
        parts.append(part)
        length += len(part)
        return length - len(part), length

    offsets: list[Span] = []
    openings, closings = [(0, 0)] * len(entities), [(0, 0)] * len(entities)
    copied = 0
    for position, (start, end) in enumerate(instance.offsets):
        gap, copied = instance.text[copied:start], end
        word = instance.words[position] if words is None else words[position]
        here = [(n, entity, marks) for n, (entity, marks) in enumerate(entities) if position in entity.positions]
        replaced = [(entity, marks) for _, entity, marks in here if marks.instead]
        if replaced and all(position > entity.start for entity, _ in replaced):
            offsets.append(offsets[-1])
            continue
        if replaced and word == instance.words[position]:
            word = " ".join(marks.instead for entity, marks in replaced if position == entity.start)
        opening = [(n, marks.before) for n, entity, marks in here if marks.before and position == entity.start]
        add(gap if word or opening else "")
        for n, before in opening:
            add(" " if length and not gap else "")
            openings[n] = add(before)
            gap = " "
            add(gap)
        offsets.append(add(word))
        for n, entity, marks_here in reversed(here):
            if marks_here.after and position == entity.end - 1:
                add(" ")
                closings[n] = add(marks_here.after)
                add(" " if instance.text[end : end + 1].strip() else "")
    add(instance.text[copied:])
    return MarkedText("".join(parts), tuple(offsets), tuple(openings), tuple(closings))

"""Conditions from a highlighted rationale, for people who write nothing."""

from shouldknow.analysis.core.records import Entity, Instance, Span
from shouldknow.analysis.core.text import runs
from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.forms import Condition, Count, Mark, Near, Occurs, Phrase, Side, Typed
from shouldknow.analysis.rules.passage import Passage, is_content, is_word, tokens_of

_LONGEST_PHRASE = 6
_MOST_PHRASES = 3
_STEP = 3
"""Distances are rounded up to a multiple of this, so that like rationales give one rule."""


def conditions_from_highlights(instance: Instance, highlights: frozenset[int]) -> list[Condition]:
    """Return one condition for a relation, whose phrases work together. Otherwise one for each phrase."""
    passage = Passage(instance)
    spans = [_trimmed(instance, span) for span in runs(highlights - instance.entity_words)]
    if instance.subject and instance.object:
        return _for_relation(passage, instance.subject, instance.object, spans) if highlights else []
    telling = (
        s for s in spans if s[1] - s[0] <= _LONGEST_PHRASE and any(map(is_content, tokens_of(_text(instance, s))))
    )
    if instance.subject:
        return [_beside(passage, span, Mark.SUBJECT, instance.subject) for span in telling]
    return [Occurs(thing=_phrase(instance, span)) for span in telling]


def _for_relation(passage: Passage, subject: Entity, object: Entity, spans: list[Span]) -> list[Condition]:
    instance = passage.instance
    (first, first_role), (last, last_role) = sorted(
        ((subject, Mark.SUBJECT), (object, Mark.OBJECT)), key=lambda pair: pair[0].start
    )
    if first.end > last.start or len(spans) > _MOST_PHRASES or any(b - a > _LONGEST_PHRASE for a, b in spans):
        return []
    parts: list[Condition] = [Typed(role=r, type=e.type) for e, r in ((first, first_role), (last, last_role)) if e.type]
    gap = passage.count(first.end, last.start)
    if not any(is_word(_text(instance, span)) for span in spans):
        # The entities alone are evidence only where they touch, as in "Paris, France".
        if gap:
            return []
        link = [_phrase(instance, (first.end, last.start))] if first.end < last.start else []
        return [forms.all_of([*parts, Occurs(thing=forms.Chain(parts=(first_role, *link, last_role)))])]
    parts.append(Near(thing=first_role, anchor=last_role, side=Side.BEFORE, gap=_about(gap)))
    for span in spans:
        if first.end <= span[0] and span[1] <= last.start:
            parts.append(Occurs(thing=_phrase(instance, span), between=forms.ROLES))
        else:
            entity, role = (first, first_role) if span[1] <= first.start else (last, last_role)
            parts.append(_beside(passage, span, role, entity))
    return [forms.all_of(parts)]


def _beside(passage: Passage, span: Span, role: Mark, entity: Entity) -> Near:
    before = span[1] <= entity.start
    gap = passage.count(span[1], entity.start) if before else passage.count(entity.end, span[0])
    side = Side.BEFORE if before else Side.AFTER
    return Near(thing=_phrase(passage.instance, span), anchor=role, side=side, gap=_about(gap))


def _about(gap: int) -> Count:
    return Count(most=(gap // _STEP + 1) * _STEP)


def _trimmed(instance: Instance, span: Span) -> Span:
    words = [position for position in range(*span) if is_word(instance.words[position])]
    return (words[0], words[-1] + 1) if words else span


def _text(instance: Instance, span: Span) -> str:
    return " ".join(instance.text[slice(*instance.characters(*span))].split())


def _phrase(instance: Instance, span: Span) -> Phrase:
    return Phrase(text=_text(instance, span).lower())

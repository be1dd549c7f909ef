"""What the linear model reads in a text: words, pairs of words, and where they stand.

Stored weights are keyed by these terms, so a change here needs a new `VERSION`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

import numpy as np

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.text import split_words

VERSION = 1
_NEGATORS = frozenset({"not", "no", "never", "cannot", "without", "nothing", "hardly"})
_NEGATED = 3
"""How many words a negator reaches, unless punctuation comes first."""
_REVERSED = -0.5
_STEM = 5
_PAIR = 0.3
_NAME = 0.3
_FADE = 0.85
"""What is left of a word's strength for each word between it and an entity."""
_FADE_AT_PUNCTUATION = 0.5
_WHOLE_GAP = 4

Term = tuple[str, float, tuple[int, ...]]
"""A name, a strength, and the words that it is read from. One with no words describes the layout."""


@dataclass(frozen=True)
class TermVector:
    keys: np.ndarray
    """The terms' hashes, in order, so that a model stores no text."""
    values: np.ndarray
    """Each term's summed strength, which grows as its square root beyond 1."""
    layout: np.ndarray
    """Which terms are read from no word. These are neither weighted nor normalised."""

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "TermVector":
        keys, first, member = np.unique(hashes(terms), return_index=True, return_inverse=True)
        total = np.bincount(member, np.array([term[1] for term in terms], float), len(keys))
        layout = np.array([not term[2] for term in terms], bool)[first]
        return cls(keys, total / np.sqrt(np.maximum(abs(total), 1)), layout)


def hashes(terms: Sequence[Term]) -> np.ndarray:
    """Return each term's key."""
    return np.array([crc32(term[0].encode(errors="replace")) for term in terms], np.int64)


def terms_of(instance: Instance, shown: Sequence[bool] | None = None) -> list[Term]:
    """Return the terms of an instance. A word that is not `shown` keeps its place, and gives no term."""
    words = [word.casefold().replace("’", "'") for word in instance.words]
    if shown is not None:
        words = [word if show else "" for word, show in zip(words, shown, strict=True)]
    if instance.subject and instance.object:
        terms = list(_of_pair(words, instance.subject, instance.object))
    else:
        terms = list(_of_text(words, _nearness(words, *instance.entities) if instance.entities else [1.0] * len(words)))
        terms += [(f"type {entity.type}", 1.0, ()) for entity in instance.entities if entity.type]
    if instance.query:
        asked = {instance.query[start:end].casefold() for start, end in split_words(instance.query)}
        terms += [(f"query {word}", len(asked) ** -0.5, ()) for word in sorted(asked)]
        terms += [("in the query", 1.0, (position,)) for position, word in enumerate(words) if word in asked]
    return terms if shown is None else [term for term in terms if all(words[position] for position in term[2])]


def _of_text(words: Sequence[str], strengths: Sequence[float]) -> Iterator[Term]:
    negator = None
    for position, (word, strength) in enumerate(zip(words, strengths, strict=True)):
        if negator is not None and (position - negator > _NEGATED or _is_break(word)):
            negator = None
        if position:
            yield f"pair {words[position - 1]} {word}", _PAIR * strength, (position - 1, position)
        source: tuple[int, ...] = (position,)
        if negator is not None:
            source = (negator, position)
            yield f"negated {word}", strength, source
            strength *= _REVERSED
        yield f"word {word}", strength, source
        yield f"stem {word[:_STEM]}", strength, source
        if word in _NEGATORS or word.endswith("n't"):
            negator = position


def _nearness(words: Sequence[str], target: Entity) -> list[float]:
    """Return each word's strength, which fades with the words and the punctuation between it and the target."""
    strengths = [_NAME] * len(words)
    for outwards in (range(target.start - 1, -1, -1), range(target.end, len(words))):
        strength = 1.0
        for position in outwards:
            strengths[position] = strength
            strength *= _FADE_AT_PUNCTUATION if _is_break(words[position]) else _FADE
    return strengths


def _is_break(word: str) -> bool:
    return len(word) == 1 and not word.isalnum()


def _of_pair(words: Sequence[str], subject: Entity, object: Entity) -> Iterator[Term]:
    """Yield each term twice: as it is, and for these two types of entity only."""
    types, order = f"{subject.type} {object.type}", ">" if subject.start < object.start else "<"
    gap = range(min(subject.end, object.end), max(subject.start, object.start))
    yield from ((f"types {types}", 1.0, ()), (f"types {types} {order}", 1.0, ()))
    for doubling in range(len(gap).bit_length()):
        yield from ((f"over {doubling}", 0.5, ()), (f"{types} over {doubling}", 0.3, ()))
    for name, strength, source in _around_pair(words, (subject, object), gap, order):
        yield from ((name, strength, source), (f"{types} {name}", strength, source))


def _around_pair(words: Sequence[str], entities: Sequence[Entity], gap: range, order: str) -> Iterator[Term]:
    for position in gap:
        yield f"between {words[position]}", 1.0, (position,)
        yield f"stem {words[position][:_STEM]}", 1.0, (position,)
    for pair in pairwise((gap.start - 1, *gap, gap.stop)) if gap else ():
        name = " ".join(words[position] if position in gap else "" for position in pair)
        yield f"{order} pair {name}", 0.5, tuple(position for position in pair if position in gap)
    if len(gap) <= _WHOLE_GAP:
        yield f"{order} gap {' '.join(words[gap.start : gap.stop])}", 1.0, tuple(gap)
    for role, entity in enumerate(entities):
        for side, position in enumerate((entity.start - 1, entity.end)):
            if 0 <= position < len(words):
                yield f"{order} beside {role} {side} {words[position]}", 1.0, (position,)
        yield from ((f"name {role} {words[position]}", _NAME, (position,)) for position in entity.positions)
    first, last = min(entity.start for entity in entities), max(entity.end for entity in entities)
    for outwards in (range(first - 1, -1, -1), range(last, len(words))):
        for distance, position in enumerate(outwards[:12], 1):
            yield f"stem {words[position][:_STEM]}", 0.5 * _FADE**distance, (position,)

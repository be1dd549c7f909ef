"""An instance, its explanation and its prediction as named facts, and as phrases to embed."""

from collections.abc import Sequence, Set
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Instance

if TYPE_CHECKING:
    from sklearn.feature_extraction.text import HashingVectorizer

_MOST_WORDS = 60
_GAPS = (2, 4, 8, 16)
_SPELLING_WIDTH = 512
_KIND = 0.3
"""How much of two pairs' likeness comes from having the same types in the same order."""
_KIND_WIDTH = 64
_TAG_KEYS = ("pos", "stanford_pos")

Fact = str
"""A clause that is true of an item, such as `“of” stands between the entities`. Rules are printed from these."""


def between(instance: Instance) -> range:
    """Return the words from one entity to the other, or all of a text that has no pair."""
    if not (instance.subject and instance.object):
        return range(instance.word_count)
    return range(min(e.end for e in instance.entities), max(e.start for e in instance.entities))


def stretch(instance: Instance, margin: int = 0) -> range:
    """Return the entities, all between them, and `margin` words on either side."""
    if instance.types is None:
        return range(instance.word_count)
    first, last = min(instance.entity_words), max(instance.entity_words)
    return range(max(first - margin, 0), min(last + 1 + margin, instance.word_count))


def instance_facts(instance: Instance) -> list[Fact]:
    """Return the facts about an item's words and entities that a tree may split on."""
    inner = between(instance)
    words = dict.fromkeys(instance.words[p].casefold() for p in inner[:_MOST_WORDS])
    if not (instance.subject and instance.object):
        return [f"the text has “{word}”" for word in words]
    facts = [f"“{word}” stands between the entities" for word in words]
    for tags in (instance.meta.get(key) for key in _TAG_KEYS):
        if isinstance(tags, list | tuple) and len(tags) == instance.word_count:
            facts += [f"a word tagged {tags[p]} stands between the entities" for p in inner]
    facts += [f"more than {gap} words part the entities" for gap in _GAPS if len(inner) > gap]
    facts += ["the entities touch"] * (not inner)
    facts += ["the subject comes first"] * (instance.subject.start < instance.object.start)
    roles = (("subject", instance.subject), ("object", instance.object))
    return facts + [f"the {role} is of type {entity.type}" for role, entity in roles if entity.type]


def phrase(instance: Instance, positions: Set[int] | range) -> str:
    """Return the words at `positions`, with each entity's type in place of its name."""
    names = {
        entity.start: entity.type.lower() or role
        for role, entity in (("subject", instance.subject), ("object", instance.object))
        if entity
    }
    shown = sorted({*(p for p in positions if p not in instance.entity_words), *names})
    return " ".join(names.get(p) or instance.words[p] for p in shown[:_MOST_WORDS])


def place(instances: Sequence[Instance], embed: Embed) -> np.ndarray:
    """Return a unit vector for each item. A pair's comes from its types, their order and the words around it."""
    marks = np.zeros((len(instances), _KIND_WIDTH), np.float32)
    for row, i in zip(marks, instances, strict=True):
        row[:] = _kind((*i.types, i.subject.start < i.object.start) if i.types and i.subject and i.object else ())
    wording = embed([phrase(instance, stretch(instance, 1)) for instance in instances])
    return np.hstack([(1 - _KIND) ** 0.5 * wording, _KIND**0.5 * marks], dtype=np.float32)


@cache
def _kind(kind: tuple[object, ...]) -> np.ndarray:
    """Return a fixed random direction, so that rows made at different times can be compared."""
    return np.random.default_rng(int(digest(*kind), 16)).choice([-1, 1], _KIND_WIDTH) / _KIND_WIDTH**0.5


def embed_spelling(texts: Sequence[str]) -> np.ndarray:
    """Embed texts without a model: they are close when they share words and pairs of words."""
    return _spelling().transform(texts).toarray()


@cache
def _spelling() -> "HashingVectorizer":
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(
        token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), n_features=_SPELLING_WIDTH, dtype=np.float32
    )

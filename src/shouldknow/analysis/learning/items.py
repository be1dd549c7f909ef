"""What a classifier learns from."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from random import Random

from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import runs


@dataclass(frozen=True)
class TrainingItem:
    instance: Instance
    """It carries the label to learn. Without one, it is a text that should favour no label."""
    rationale: frozenset[int] = frozenset()
    """The marked words outside the entities."""
    weight: float = 1.0

    @property
    def unmarked(self) -> list[int]:
        """The words that are neither marked nor part of an entity."""
        taken = self.rationale | self.instance.entity_words
        return [position for position in range(self.instance.word_count) if position not in taken]


Learner = Callable[[Sequence[TrainingItem]], Classifier]
"""Trains a new classifier. Where an item has a rationale, it stresses those words in its own way."""


def training_items(
    instances: Iterable[Instance], rationales: Mapping[str, Set[int]], weights: Mapping[str, float] | None = None
) -> list[TrainingItem]:
    """Return the labelled instances, each with the rationale and the weight that its id has."""
    return [
        TrainingItem(i, frozenset(rationales.get(i.id, ())) - i.entity_words, (weights or {}).get(i.id, 1.0))
        for i in instances
        if i.label is not None
    ]


def without_marks(items: Iterable[TrainingItem]) -> list[TrainingItem]:
    """Return the items with their labels alone."""
    return [replace(item, rationale=frozenset()) for item in items]


def with_random_marks(items: Iterable[TrainingItem], seed: int) -> list[TrainingItem]:
    """Return the items with their highlights moved to random places, each as long as it was."""
    rng, moved = Random(seed), []
    for item in items:
        lengths = [end - start for start, end in runs(item.rationale)]
        pieces = [*lengths, *[0] * len(item.unmarked)] if lengths else []
        rng.shuffle(pieces)
        marked = [bool(length) for length in pieces for _ in range(length or 1)]
        free = sorted((*item.rationale, *item.unmarked)) if lengths else []
        moved.append(replace(item, rationale=frozenset(p for p, mark in zip(free, marked, strict=True) if mark)))
    return moved

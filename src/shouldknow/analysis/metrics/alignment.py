"""Comparing the words that people marked with the words that the model relied on."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate
from math import fsum
from typing import NamedTuple

import numpy as np

from shouldknow.analysis.core.options import Unit
from shouldknow.analysis.core.packing import POSITIONS, Slotted, packed
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.metrics.cuts import CutRule, Ranking
from shouldknow.analysis.metrics.units import units_marked

_SHUFFLES = 100
_SHUFFLES_OF_A_LONG_TEXT = 20
_LONG = 100
_ACCURATE = 0.98
_SMALL_DEVIATION = 0.8
_BEST = CutRule()


class Band(StrEnum):
    ACCURATE = "accurate"
    SMALL = "small_deviation"
    SIGNIFICANT = "significant_deviation"

    @classmethod
    def of(cls, f1: float) -> "Band":
        """+"""
        return cls.ACCURATE if f1 >= _ACCURATE else cls.SMALL if f1 >= _SMALL_DEVIATION else cls.SIGNIFICANT


class WordStatus(StrEnum):
    KNOWN = "known"
    MISSED = "missed"
    OPPOSED = "opposed"
    SPURIOUS = "spurious"
    UNREAD = "unread"
    NEUTRAL = "neutral"


@packed(selected=POSITIONS)
@dataclass(frozen=True, slots=True)
class Score(Slotted):
    threshold: float | None
    """The least weight selected. None when nothing is."""
    selected: frozenset[int]
    precision: float
    recall: float
    f1: float
    floor: float
    """The mean F1 of the same weights shuffled, under the same rule."""


@packed(rationale=POSITIONS)
@dataclass(frozen=True, slots=True)
class Alignment(Slotted):
    words: Score
    context: Score | None
    """With the entities left out and the cut fitted again. None if people marked only the entities."""
    rationale: Set[int]
    explanation: Explanation

    @property
    def band(self) -> Band:
        return Band.of(self.words.f1)

    @property
    def statuses(self) -> tuple[WordStatus, ...]:
        return word_statuses(self.rationale, self.words.selected, self.explanation)


class Scope(NamedTuple):
    """People's marks and the model's ranking, over the units that a score covers."""

    human: frozenset[int]
    ranking: Ranking

    @classmethod
    def of(
        cls, instance: Instance, rationale: Set[int], explanation: Explanation, *, context: bool, unit: Unit
    ) -> "Scope | None":
        """Cover the words that the model read, less the entities if `context`. None if people marked none."""
        left_out = explanation.unread | instance.entity_words if context else explanation.unread
        marked = frozenset(rationale) - left_out
        if not marked:
            return None
        return cls(units_marked(instance, marked, unit), Ranking.of(instance, explanation.weights, left_out, unit))

    def shared(self) -> list[int]:
        """Return how many of the first 0, 1, 2, … units people marked."""
        return list(accumulate(map(self.human.__contains__, self.ranking.order), initial=0))

    def f1(self, counts: Sequence[int]) -> list[float]:
        shared, marked = self.shared(), len(self.human)
        return [2 * shared[count] / (count + marked) for count in counts]

    def score(self, rule: CutRule) -> Score:
        ranking, marked, shared = self.ranking, len(self.human), self.shared()
        counts = rule.counts(ranking)
        scores = [shared[count] / (count + marked) for count in counts]
        count = counts[scores.index(max(scores))]
        threshold, floor = ranking.weights[count - 1] if count else None, _floor(ranking.size, marked, counts)
        return Score(threshold, ranking.words(count), *_overlap(shared[count], count, marked), floor)


@lru_cache(maxsize=2**12)
def _overlap(shared: int, selected: int, marked: int) -> tuple[float, float, float]:
    """Return precision, recall and F1. Cached so that items share the floats."""
    return shared / (selected or 1), shared / marked, 2 * shared / (selected + marked)


def align(
    instance: Instance,
    rationale: Set[int],
    explanation: Explanation,
    *,
    rule: CutRule = _BEST,
    context_rule: CutRule | None = None,
    unit: Unit = Unit.WORD,
) -> Alignment | None:
    """Align one explanation, by default under the `best` cut. None when people marked nothing it read."""
    whole = Scope.of(instance, rationale, explanation, context=False, unit=unit)
    if whole is None:
        return None
    words = whole.score(rule)
    if not instance.entity_words and context_rule in (None, rule):
        return Alignment(words, words, rationale, explanation)
    inner = Scope.of(instance, rationale, explanation, context=True, unit=unit)
    return Alignment(words, inner.score(context_rule or rule) if inner else None, rationale, explanation)


def word_statuses(rationale: Set[int], selected: Set[int], explanation: Explanation) -> tuple[WordStatus, ...]:
    """Return whether each word is known, missed, opposed, spurious, unread or none of these."""
    statuses = [WordStatus.NEUTRAL] * len(weights := explanation.weights)
    for position in rationale:
        statuses[position] = WordStatus.MISSED if weights[position] > 0 else WordStatus.OPPOSED
    for position in selected:
        statuses[position] = WordStatus.KNOWN if position in rationale else WordStatus.SPURIOUS
    for position in explanation.unread:
        statuses[position] = WordStatus.UNREAD
    return tuple(statuses)


@lru_cache(maxsize=2**14)
def _floor(size: int, marked: int, counts: Sequence[int]) -> float:
    """Return the mean F1 of shuffled weights. That equals shuffling the marks, so it needs these numbers alone."""
    if len(counts) == 1:
        return 2 * counts[0] * marked / size / (counts[0] + marked)
    f1 = _short_shuffles(size, marked) if size <= _LONG else _shuffles(size, marked, _SHUFFLES_OF_A_LONG_TEXT)
    return float(f1[np.subtract(counts, 1)].max(axis=0).sum()) / f1.shape[1]


@lru_cache(maxsize=2**11)
def _short_shuffles(size: int, marked: int) -> np.ndarray:
    return _shuffles(size, marked, _SHUFFLES)


def _shuffles(size: int, marked: int, times: int) -> np.ndarray:
    """F1 at each number of units selected (rows) for each shuffle of the marks (columns)."""
    marks = np.random.default_rng([size, marked]).permuted(np.tile(np.arange(size) < marked, (times, 1)).T, axis=0)
    return 2 * marks.cumsum(axis=0) / (np.arange(1, size + 1)[:, None] + marked)


def supported_share(instance: Instance, weights: Sequence[float], marked: Set[int]) -> float | None:
    """Return the share of positive context weight that lies on `marked`. None if either side has no context."""
    names = instance.entity_words
    positive = {p: weight for p, weight in enumerate(weights) if weight > 0 and p not in names}
    if not positive or marked <= names:
        return None
    return round(fsum([positive.get(p, 0) for p in marked]) / fsum(positive.values()), 9)

"""Comparing the words that people marked with the words that the model relied on."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from shouldknow.analysis.cuts import Mask, Rule, Weights, f1_by_threshold
from shouldknow.analysis.overlap import Overlap
from shouldknow.analysis.records import Explanation, Instance

_SHUFFLES = 20
_ACCURATE = 0.98
_SMALL_DEVIATION = 0.8


class Band(StrEnum):
    ACCURATE = "accurate"
    SMALL = "small_deviation"
    SIGNIFICANT = "significant_deviation"

    @classmethod
    def of(cls, f1: float) -> "Band":
        return cls.ACCURATE if f1 >= _ACCURATE else cls.SMALL if f1 >= _SMALL_DEVIATION else cls.SIGNIFICANT


class WordStatus(StrEnum):
    KNOWN = "known"
    MISSED = "missed"
    OPPOSED = "opposed"
    SPURIOUS = "spurious"
    UNREAD = "unread"
    NEUTRAL = "neutral"


@dataclass(frozen=True)
class Scope:
    """People's marks and the model's weights on the words that a score covers."""

    positions: tuple[int, ...]
    human: Mask
    weights: Weights
    seed: int

    @classmethod
    def of(cls, instance: Instance, rationale: Set[int], explanation: Explanation, *, context: bool) -> "Scope | None":
        """The words that the model read, without the entities if `context`. None if people marked none."""
        left_out = explanation.unread | instance.entity_words if context else explanation.unread
        if rationale <= left_out:
            return None
        positions = tuple(p for p in range(len(instance.words)) if p not in left_out)
        human = np.array([p in rationale for p in positions])
        weights = np.array([explanation.weights[p] for p in positions], dtype=float)
        return cls(positions, human, weights, seed=int(instance.content_key[:8], 16))


@dataclass(frozen=True)
class Score:
    threshold: float | None
    """None when no weight is positive."""
    selected: frozenset[int]
    precision: float
    recall: float
    f1: float
    floor: float
    """The mean F1 of the same weights shuffled, under the same rule."""


@dataclass(frozen=True)
class Alignment:
    words: Score
    context: Score | None
    """With the entities left out and the cut fitted again. None if people marked only the entities."""
    statuses: tuple[WordStatus, ...]

    @property
    def band(self) -> Band:
        return Band.of(self.words.f1)


def score(scope: Scope, rule: Rule) -> Score:
    thresholds = rule.thresholds(scope.weights)
    # Shuffling the marks under fixed weights is the same as shuffling the weights, and needs one sort.
    shuffled = np.random.default_rng(scope.seed).permuted(np.tile(scope.human, (_SHUFFLES, 1)), axis=1)
    f1 = f1_by_threshold(np.vstack([scope.human, shuffled]), scope.weights, thresholds)
    threshold = float(thresholds[f1[0].argmax()])
    chosen = scope.weights >= threshold
    overlap = Overlap.of_counts(
        shared=int((chosen & scope.human).sum()), truth=int(scope.human.sum()), given=int(chosen.sum())
    )
    return Score(
        threshold=threshold if np.isfinite(threshold) else None,
        selected=frozenset(scope.positions[index] for index in np.flatnonzero(chosen)),
        precision=overlap.precision,
        recall=overlap.recall,
        f1=overlap.f1,
        floor=float(f1[1:].max(axis=1).mean()),
    )


def align(
    instance: Instance,
    rationale: Set[int],
    explanation: Explanation,
    *,
    rule: Rule | None = None,
    context_rule: Rule | None = None,
) -> Alignment | None:
    """Align one explanation, by default under the `best` cut. None when people marked nothing it read."""
    rule = rule or Rule()
    whole = Scope.of(instance, rationale, explanation, context=False)
    if whole is None:
        return None
    words = score(whole, rule)
    inner = Scope.of(instance, rationale, explanation, context=True)
    context = score(inner, context_rule or rule) if inner else None
    return Alignment(words, context, word_statuses(rationale, words.selected, explanation))


def word_statuses(rationale: Set[int], selected: Set[int], explanation: Explanation) -> tuple[WordStatus, ...]:
    def status(position: int, weight: float) -> WordStatus:
        if position in explanation.unread:
            return WordStatus.UNREAD
        if position in selected:
            return WordStatus.KNOWN if position in rationale else WordStatus.SPURIOUS
        if position in rationale:
            return WordStatus.MISSED if weight > 0 else WordStatus.OPPOSED
        return WordStatus.NEUTRAL

    return tuple(status(position, weight) for position, weight in enumerate(explanation.weights))

"""Whether an explanation describes the model: ERASER's comprehensiveness and sufficiency."""

import math
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.analysis.stats.intervals import Interval
from shouldknow.analysis.stats.sampling import groups_of

Unit = tuple[int, ...]
"""The positions of words that are hidden together."""

SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class Faithfulness:
    """Falls in the probability of the class explained, each the mean over several shares of the text."""

    comprehensiveness: float
    """With the weightiest words hidden. Higher is better."""
    sufficiency: float
    """With all but the weightiest words hidden. Lower is better."""

    @classmethod
    def mean(cls, scores: Sequence["Faithfulness"]) -> "Faithfulness":
        return cls(fmean(s.comprehensiveness for s in scores), fmean(s.sufficiency for s in scores))

    def lead(self, chance: "Faithfulness") -> float:
        return self.comprehensiveness - chance.comprehensiveness + chance.sufficiency - self.sufficiency


@dataclass(frozen=True)
class FaithfulnessCheck:
    """A sample of explanations, beside random weights on the same items."""

    items: int
    explanations: Faithfulness
    chance: Faithfulness
    lead: Interval | None
    """By how much the explanations beat chance, on both measures together."""
    faithful: bool | None
    """None with too few items to say."""


def units_of(instance: Instance, *, unread: Set[int] = frozenset()) -> list[Unit]:
    """Return each entity whole, two that overlap as one, and every other word that the model reads alone."""
    joined = {position for entity in instance.entities for position in entity.positions[1:]}
    units: list[list[int]] = []
    for position in range(instance.word_count):
        if position in joined:
            units[-1].append(position)
        else:
            units.append([position])
    return [tuple(unit) for unit in units if not set(unit) <= unread]


def faithfulness(
    instance: Instance,
    explanation: Explanation,
    probability: Callable[[np.ndarray], np.ndarray],
    *,
    shares: Sequence[float] = SHARES,
) -> Faithfulness:
    """Measure one explanation. `probability` gives the class's for each row of a mask of the words to keep."""
    units = units_of(instance, unread=explanation.unread)
    weights = np.array([max(explanation.weights[position] for position in unit) for unit in units])
    # Ties fall at random, or a method with many would be judged by word order.
    luck = np.random.default_rng(int(instance.content_key[:8], 16)).random(len(units))
    rank = np.full(instance.word_count, len(units))
    for place, number in enumerate(np.lexsort((luck, -weights))):
        rank[list(units[number])] = place
    top = np.array([rank < math.ceil(round(share * len(units), 9)) for share in shares])
    found = probability(np.vstack([np.ones_like(top[0]), ~top, top]))
    without, only = (found[0] - found[1:]).reshape(2, -1).mean(axis=1).tolist()
    return Faithfulness(without, only)


def check_faithfulness(
    explained: Sequence[tuple[Instance, Explanation]], model: Classifier
) -> FaithfulnessCheck | None:
    """Hold explanations against random weights. None if the model is metered, or lacks the labels explained."""

    def measure(instance: Instance, explanation: Explanation) -> Faithfulness:
        column = model.labels.index(explanation.label)
        return faithfulness(instance, explanation, lambda keep: model.predict_masked(instance, keep)[:, column])

    own, chance, measured = [], [], []
    for instance, e in () if is_metered(model) else (pair for pair in explained if pair[1].label in model.labels):
        # A model that fails on a masked text loses that item. Equal weights all tie, and ties fall at random.
        with suppress(InputError):
            scores = measure(instance, e), measure(instance, replace(e, weights=(0.0,) * len(e.weights)))
            own.append(scores[0])
            chance.append(scores[1])
            measured.append(instance)
    if not measured:
        return None
    leads = [a.lead(b) for a, b in zip(own, chance, strict=True)]
    lead = mean_estimate(leads, groups_of(measured)).interval
    faithful = lead.low > 0 if lead else None
    return FaithfulnessCheck(len(own), Faithfulness.mean(own), Faithfulness.mean(chance), lead, faithful)

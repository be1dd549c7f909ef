"""Whether an explanation describes the model: ERASER's comprehensiveness and sufficiency."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from shouldknow.analysis.records import Explanation, Instance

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


def units_of(instance: Instance, *, unread: Set[int] = frozenset()) -> list[Unit]:
    """Each entity whole, two that overlap as one, and every other word that the model reads alone."""
    joined = {position for entity in instance.entities for position in entity.positions[1:]}
    units: list[list[int]] = []
    for position in range(len(instance.words)):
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
    """`probability` gives that of the class explained for each row of a mask of the words to keep."""
    units = units_of(instance, unread=explanation.unread)
    weights = np.array([max(explanation.weights[position] for position in unit) for unit in units])
    # Ties fall at random, or a method with many would be judged by word order.
    luck = np.random.default_rng(int(instance.content_key[:8], 16)).random(len(units))
    rank = np.full(len(instance.words), len(units))
    for place, number in enumerate(np.lexsort((luck, -weights))):
        rank[list(units[number])] = place
    top = np.array([rank < math.ceil(round(share * len(units), 9)) for share in shares])
    found = probability(np.vstack([np.ones_like(top[0]), ~top, top]))
    without, only = (found[0] - found[1:]).reshape(2, -1).mean(axis=1).tolist()
    return Faithfulness(without, only)

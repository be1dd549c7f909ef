"""The chance that a gold label is wrong where nobody has voted, from the model's probabilities alone.

The model's probability for the label is cleanlab's "self-confidence". Platt scaling under label noise turns it into a
chance, so that a model which is too sure or too timid casts no more and no less doubt than its record allows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import scipy

from shouldknow.analysis.assessment import Assessment

_WRONG_LABELS = 0.05
"""The share that is assumed. The data cannot tell a wrong label from an error that the model is sure of."""
_LEAST = 1e-9
_FEWEST_ITEMS = 20
ITEMS_FOR_FIT = 5000
_SUREST_SHARE, _SUREST_ITEMS = 0.1, 10


@dataclass(frozen=True, slots=True)
class Doubt:
    chance: float
    """That the gold label is wrong."""
    among_surest: bool
    """The model contradicts the label with one of its surest predictions, and is right more often than not."""


def has_only_gold(item: Assessment) -> bool:
    """Return whether an item's label rests on nothing but the data, which no annotator or manager has looked at."""
    return item.instance.label is not None and not item.judgments and not item.verdicts


def doubts_from_probabilities(items: Sequence[Assessment]) -> dict[str, Doubt]:
    """Return a doubt, by id, for each item with only a gold label and the probabilities of a model new to it."""
    if not any(map(has_only_gold, items)):
        return {}
    # A model that learnt an item's label only repeats it.
    known = [(i, e) for i in items if (e := i.explanation) and i.reference.label and not e.trained_on]
    known = [(i, e) for i, e in known if len(chances := e.probabilities) > 1 and i.reference.label in chances]
    if len(known) < _FEWEST_ITEMS or not any(has_only_gold(item) for item, _ in known):
        return {}
    known.sort(key=lambda pair: pair[0].instance.id)
    labels = sorted({label for _, said in known for label in said.probabilities})
    stated = np.fromiter(([*map(e.probabilities.get, labels, repeat(0))] for _, e in known), (float, len(labels)))
    if np.isin(stated, (0, 1)).all():
        return {}
    given = np.equal.outer([str(item.reference.label) for item, _ in known], labels)
    scores = scipy.special.logit(stated.clip(_LEAST, 1 - _LEAST))
    step = len(known) // ITEMS_FOR_FIT + 1
    slope, offsets = _calibrate(scores[::step], given[::step])
    true = scipy.special.expit(slope * scores + offsets)[given]
    chances = 1 - true * (1 - _WRONG_LABELS) / _chance_given(true, len(labels))
    right, confidence = np.array([bool(item.correct) for item, _ in known]), stated.max(axis=1)
    as_sure = len(known) - np.searchsorted(np.sort(confidence), confidence)
    surest = (
        ~right & (as_sure <= max(_SUREST_SHARE * len(known), _SUREST_ITEMS)) & _beats_guessing(right, stated, given)
    )
    return {
        item.instance.id: Doubt(float(chance), bool(sure))
        for (item, _), chance, sure in zip(known, chances, surest, strict=True)
        if has_only_gold(item)
    }


def _chance_given(true: np.ndarray, classes: int) -> np.ndarray:
    """Return the chance that an item is given a label, from the chance that the label is its true one."""
    return true * (1 - _WRONG_LABELS) + (1 - true) * _WRONG_LABELS / (classes - 1)


def _calibrate(scores: np.ndarray, given: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the slope, and each class's offset. The classes share one unless the BIC prefers one for each."""
    from scipy.optimize import minimize

    items, classes = scores.shape
    spread = 1 - _WRONG_LABELS - _WRONG_LABELS / (classes - 1)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offsets = np.exp(values[0]), values[1:]
        true = scipy.special.expit(slope * scores + offsets)
        chance = _chance_given(true, classes)
        likelihood = np.where(given, chance, 1 - chance)
        pull = np.where(given, -1, 1) / likelihood * spread * true * (1 - true)
        gradient = np.r_[slope * (pull * scores).sum(), pull.sum(axis=0) if len(offsets) > 1 else pull.sum()]
        # A standard normal prior keeps a small data set near the model's own probabilities.
        return float(values @ values / 2 - np.log(likelihood).sum()), gradient + values

    shared, apart = (minimize(loss, np.zeros(1 + n), jac=True, method="L-BFGS-B") for n in (1, classes))
    # Each item is counted under every class, which with two classes doubles the log-likelihood.
    best = apart if shared.fun - apart.fun > (classes - 1) * np.log(items) else shared
    return float(np.exp(best.x[0])), best.x[1:]


def _beats_guessing(right: np.ndarray, stated: np.ndarray, given: np.ndarray) -> bool:
    """Return whether the model is right more often than not, and clearly more than its answers shuffled would be."""
    by_chance = float(given.mean(axis=0)[stated.argmax(axis=1)].mean())
    return bool(right.mean() > max(0.5, by_chance + 3 * np.sqrt(by_chance * (1 - by_chance) / len(right))))

"""From weights to a set of words. Tied words fall on one side, and only positive weights are selected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shouldknow.analysis.options import Cut
from shouldknow.analysis.records import Explanation, Instance
from shouldknow.analysis.words import is_punctuation

Weights = NDArray[np.float64]
Mask = NDArray[np.bool_]

_CANDIDATE_CUTS = 60
_EVIDENCE_MASS = 0.5
_EVIDENCE_SHARE = 0.2
_EVIDENCE_WORDS = 3


@dataclass(frozen=True)
class Rule:
    cut: Cut = Cut.BEST
    value: float = 0.0
    """The threshold of `global`, the k of `top-k`, or the share of positive weight of `mass`."""

    def thresholds(self, weights: Weights) -> Weights:
        """The thresholds to choose among, highest first. Only `best` has more than one."""
        if self.cut is Cut.GLOBAL:
            return np.array([self.value])
        ranked = np.sort(weights[weights > 0])[::-1]
        if not len(ranked):
            return np.array([np.inf])
        if self.cut is Cut.BEST:
            return np.unique(ranked)[::-1]
        if self.cut is Cut.TOP_K:
            last = int(self.value) - 1
        else:
            last = int(np.searchsorted(ranked.cumsum(), self.value * ranked.sum()))
        return ranked[[min(last, len(ranked) - 1)]]


def f1_by_threshold(humans: Mask, weights: Weights, thresholds: Weights) -> Weights:
    """F1 at each of the (positive) thresholds, for a mask or for each row of several."""
    order = np.argsort(-weights, kind="stable")
    selected = np.searchsorted(-weights[order], -thresholds, side="right")
    running = humans[..., order].cumsum(axis=-1)
    shared = np.where(selected > 0, running[..., selected - 1], 0)
    return 2 * shared / (selected + running[..., -1:])


def fit_global_cuts(items: Sequence[tuple[Mask, Weights]], folds: Sequence[int]) -> dict[int, float]:
    """For each fold, the one threshold with the best mean F1 over the items of the other folds."""
    positive = np.concatenate([weights[weights > 0] for _, weights in items] or [np.empty(0)])
    if not len(positive):
        return dict.fromkeys(folds, np.inf)
    candidates = np.unique(np.quantile(positive, np.linspace(0, 1, _CANDIDATE_CUTS), method="lower"))[::-1]
    totals = {fold: np.zeros(len(candidates)) for fold in sorted(set(folds))}
    for (human, weights), fold in zip(items, folds, strict=True):
        totals[fold] += f1_by_threshold(human, weights, candidates)
    cuts = {}
    for fold in totals:
        others = [total for other, total in totals.items() if other != fold]
        best = np.sum(others, axis=0).round(9).argmax() if others else len(candidates) // 2
        cuts[fold] = float(candidates[best])
    return cuts


def evidence(instance: Instance, explanation: Explanation) -> frozenset[int]:
    """The few context words that carry the prediction, chosen without looking at people's rationale.

    This is what gets pre-filled, so it errs towards few: each wrong word costs an annotator a click.
    """
    weights = np.array(explanation.weights)
    weights[[p for p, word in enumerate(instance.words) if p in instance.entity_words or is_punctuation(word)]] = 0
    most = max(_EVIDENCE_WORDS, round(_EVIDENCE_SHARE * len(weights)))
    threshold = max(rule.thresholds(weights)[0] for rule in (Rule(Cut.MASS, _EVIDENCE_MASS), Rule(Cut.TOP_K, most)))
    return frozenset(np.flatnonzero(weights >= threshold).tolist())

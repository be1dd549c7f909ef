"""Fitting a cut on some items and scoring it on others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import Cut, Unit
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.metrics.alignment import Alignment, Scope, align
from shouldknow.analysis.metrics.cuts import CutRule
from shouldknow.analysis.stats.sampling import FOLDS, fold_of, sample_key

_CANDIDATE_CUTS = 60
FITTED_ON = 5000
MOST_SCORED = 20_000


def thresholds_for(scopes: Sequence[Scope]) -> list[float]:
    """Return the global cuts worth trying, highest first. They lie closer at the top, where long texts are cut."""
    weights = [weight for scope in scopes for weight in scope.ranking.weights]
    levels = 1 - np.linspace(0, 1, _CANDIDATE_CUTS) ** 2
    return np.unique(np.quantile(weights or [1.0], levels, method="lower"))[::-1].tolist()


def counts_at(scope: Scope, thresholds: Sequence[float]) -> list[int]:
    """Return how many units each threshold selects."""
    return np.searchsorted(np.negative(scope.ranking.weights), np.negative(thresholds), side="right").tolist()


def best_outside(scores: np.ndarray, folds: Sequence[int]) -> list[int]:
    """Return, for each fold, the column with the best sum over the rows of the other folds."""
    outside = (np.not_equal(folds, fold) for fold in range(FOLDS))
    return [int(scores[r].sum(axis=0).round(9).argmax()) if r.any() else scores.shape[1] // 2 for r in outside]


def fit_global_cut(scopes: Sequence[Scope]) -> list[CutRule]:
    """Return, for each fold, the one threshold that suits the scopes outside it. Only the first few thousand count."""
    scopes = scopes[:FITTED_ON]
    thresholds = thresholds_for(scopes)
    f1 = np.array([scope.f1(counts_at(scope, thresholds)) for scope in scopes]).reshape(-1, len(thresholds))
    return [CutRule(Cut.GLOBAL, thresholds[n]) for n in best_outside(f1, [fold_of(s.ranking.instance) for s in scopes])]


def global_alignments(items: Sequence[Assessment], unit: Unit, *, every: bool) -> dict[str, Alignment | None]:
    """Return, by id, each item's alignment under the cut that suits those outside its fold: `every`, or a sample."""
    aligned = sorted((item for item in items if item.alignment), key=lambda item: sample_key(item.instance))

    def cases(most: int | None) -> Iterator[tuple[Instance, frozenset[int], Explanation]]:
        return ((i.instance, i.consensus.rationale, i.explanation) for i in aligned[:most] if i.explanation)

    rules, context_rules = (
        fit_global_cut([s for case in cases(FITTED_ON) if (s := Scope.of(*case, context=context, unit=unit))])
        for context in (False, True)
    )
    found = {}
    for case in cases(None if every else MOST_SCORED):
        fold = fold_of(case[0])
        found[case[0].id] = align(*case, rule=rules[fold], context_rule=context_rules[fold], unit=unit)
    return found


def under_global_cut(items: Sequence[Assessment], unit: Unit) -> list[Assessment]:
    """Return the items, each with its alignment under the global cut."""
    found = global_alignments(items, unit, every=True)
    return [replace(item, alignment=found.get(item.instance.id)) for item in items]

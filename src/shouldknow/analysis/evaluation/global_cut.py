"""Fitting a cut on some items and scoring it on others."""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.options import Cut, Unit
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.metrics.alignment import Alignment, Scope, align
from shouldknow.analysis.metrics.cuts import CutRule
from shouldknow.analysis.stats.sampling import FOLDS, fold_of, sample_key

_CANDIDATE_CUTS = 60
_FITTED_ON = 5000
_SCORED = 20_000

Marked = tuple[Instance, frozenset[int], Explanation]


def thresholds_for(scopes: Sequence[Scope]) -> list[float]:
    """The global cuts worth trying, highest first. They lie closer at the top, where long texts are cut."""
    weights = [weight for scope in scopes for weight in scope.ranking.weights]
    levels = 1 - np.linspace(0, 1, _CANDIDATE_CUTS) ** 2
    return np.unique(np.quantile(weights or [1.0], levels, method="lower"))[::-1].tolist()


def counts_at(scope: Scope, thresholds: Sequence[float]) -> list[int]:
    """How many units each threshold selects."""
    return np.searchsorted(np.negative(scope.ranking.weights), np.negative(thresholds), side="right").tolist()


def best_outside(scores: np.ndarray, folds: Sequence[int]) -> list[int]:
    """For each fold, the column with the best sum over the rows of the other folds."""
    outside = (np.not_equal(folds, fold) for fold in range(FOLDS))
    return [int(scores[r].sum(axis=0).round(9).argmax()) if r.any() else scores.shape[1] // 2 for r in outside]


def align_under_global_cut(cases: Sequence[Marked], unit: Unit, *, every: bool) -> dict[str, Alignment]:
    """Each instance under the one cut that suits the instances outside its fold. Unless `every`, a sample."""
    cases = sorted(cases, key=lambda case: sample_key(case[0]))[: None if every else _SCORED]

    def fit(*, context: bool) -> list[CutRule]:
        scopes = [scope for case in cases[:_FITTED_ON] if (scope := Scope.of(*case, context=context, unit=unit))]
        thresholds = thresholds_for(scopes)
        f1 = np.array([scope.f1(counts_at(scope, thresholds)) for scope in scopes]).reshape(-1, len(thresholds))
        columns = best_outside(f1, [fold_of(s.ranking.instance) for s in scopes])
        return [CutRule(Cut.GLOBAL, thresholds[column]) for column in columns]

    rules, context_rules = fit(context=False), fit(context=True)
    found = {}
    for case in cases:
        fold = fold_of(case[0])
        if alignment := align(*case, rule=rules[fold], context_rule=context_rules[fold], unit=unit):
            found[case[0].id] = alignment
    return found

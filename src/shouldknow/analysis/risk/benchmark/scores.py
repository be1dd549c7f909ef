"""Every way of foreseeing errors, scored on the same predictions that none of them learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from shouldknow.analysis.risk.benchmark import ranking
from shouldknow.analysis.risk.benchmark.methods import Contest, Method
from shouldknow.analysis.risk.benchmark.tree import TreeRule
from shouldknow.analysis.risk.model import RiskTrainingSet
from shouldknow.analysis.risk.records import LabelledPrediction
from shouldknow.analysis.stats.bootstrap import Estimate, resample
from shouldknow.analysis.stats.sampling import splits

_ENOUGH_TESTED = 800
"""Cross-validation stops at the fold that brings it to this many items."""
_FEWEST_UNSEEN_ERRORS = 10
_BINS = 5


class Protocol(StrEnum):
    UNSEEN = "unseen"
    CROSS_VALIDATION = "cross_validation"


@dataclass(frozen=True)
class MethodScores:
    method: Method
    precision: float
    recall: float
    f1: Estimate
    average_precision: Estimate
    caught: tuple[float, ...]
    """The share of errors found after reviewing 0%, 2%, … 100% of the predictions."""


@dataclass(frozen=True)
class RiskBand:
    """Predictions of about one risk, and how many of them were wrong."""

    items: int
    mean_risk: float
    error_rate: float


@dataclass(frozen=True)
class RiskBenchmark:
    protocol: Protocol
    items: int
    errors: int
    methods: tuple[MethodScores, ...]
    gain_over_confidence: Estimate | None
    """The combination's average precision less that of confidence, paired."""
    gain_from_explanations: Estimate | None
    """The combination's less that of the combination without explanations."""
    calibration: tuple[RiskBand, ...]
    depth: int
    t_expl: float | None
    t_sim: float | None
    rules: tuple[TreeRule, ...]

    def of(self, method: str) -> MethodScores | None:
        return next((scores for scores in self.methods if scores.method == method), None)


def compare(training_set: RiskTrainingSet, unseen: Sequence[LabelledPrediction]) -> RiskBenchmark:
    """Score every method: on `unseen` if it holds enough errors, or else by nested cross-validation."""
    direct = sum(outcome.wrong for outcome in unseen) >= _FEWEST_UNSEEN_ERRORS
    contest, known = Contest(training_set, unseen if direct else ()), np.arange(len(training_set.known))
    rounds = [(known, len(known) + np.arange(len(unseen)))] if direct else []
    for train, test in () if direct else splits(training_set.folds):
        if sum(len(rows) for _, rows in rounds) < _ENOUGH_TESTED:
            rounds.append((train, test))
    answers = [contest.run(train, test) for train, test in rounds]
    tested = [contest.outcomes[n] for _, rows in rounds for n in rows]
    wrong, weights = np.array([o.wrong for o in tested]), resample([o.instance.group_key for o in tested])
    methods, precisions = [], {}
    for method in answers[0]:
        scores, flagged = (np.concatenate(parts) for parts in zip(*(a[method] for a in answers), strict=True))
        precisions[method] = ranking.average_precision(scores, wrong, weights)
        precision, recall, f1 = ranking.precision_recall_f1(flagged, wrong, weights)
        estimates = Estimate.of(f1), Estimate.of(precisions[method])
        methods.append(
            MethodScores(method, float(precision[0]), float(recall[0]), *estimates, ranking.caught(scores, wrong))
        )

    def gain(baseline: Method) -> Estimate | None:
        return Estimate.of(precisions[Method.COMBINED] - precisions[baseline]) if baseline in precisions else None

    tree = contest.whole_tree()
    return RiskBenchmark(
        protocol=Protocol.UNSEEN if direct else Protocol.CROSS_VALIDATION,
        items=len(tested),
        errors=int(wrong.sum()),
        methods=tuple(methods),
        gain_over_confidence=gain(Method.CONFIDENCE),
        gain_from_explanations=gain(Method.COMBINED_WITHOUT_EXPLANATIONS),
        calibration=_bands(np.concatenate([answer[Method.COMBINED][0] for answer in answers]), wrong),
        depth=tree.depth,
        t_expl=tree.t_expl,
        t_sim=contest.t_sim(known),
        rules=tree.rules(),
    )


def _bands(risks: np.ndarray, wrong: np.ndarray) -> tuple[RiskBand, ...]:
    band = np.minimum(risks * _BINS, _BINS - 1).astype(int)
    members = (band == number for number in np.unique(band))
    return tuple(RiskBand(int(m.sum()), float(risks[m].mean()), float(wrong[m].mean())) for m in members)

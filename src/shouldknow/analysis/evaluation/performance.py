"""Precision, recall and F1 with their intervals, overall and for each class."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from shouldknow.analysis.evaluation.sample import ScoredPrediction
from shouldknow.analysis.metrics.classification import Tally, tally
from shouldknow.analysis.stats.intervals import Rate, numbered


@dataclass(frozen=True)
class Performance:
    labelled: int
    precision: Rate
    recall: Rate
    f1: float | None

    @classmethod
    def of(cls, scored: Sequence[ScoredPrediction], negative: str, label: str | None = None) -> "Performance":
        """Return the scores of `label`, or without one the micro-averages over all classes but the negative one."""
        counts, groups = _tally(scored, negative, label), numbered([s.group for s in scored])
        precision, recall = (Rate.among(counts.hits[rows], groups[rows]) for rows in (counts.predicted, counts.actual))
        both = precision.items + recall.items
        return cls(len(scored), precision, recall, 2 * precision.hits / both if both else None)


def outcomes_of(
    scored: Sequence[ScoredPrediction], negative: str, label: str | None
) -> dict[str, list[tuple[bool, str]]]:
    """Return, for precision and for recall, whether each item that counts towards it is a hit, and its group."""
    counts = _tally(scored, negative, label)
    outcomes = list(zip(counts.hits.tolist(), (s.group for s in scored), strict=True))
    return {"precision": list(compress(outcomes, counts.predicted)), "recall": list(compress(outcomes, counts.actual))}


def _tally(scored: Sequence[ScoredPrediction], negative: str, label: str | None) -> Tally:
    return tally([s.reference for s in scored], [s.predicted for s in scored], negative_label=negative, label=label)


def class_performance(scored: Sequence[ScoredPrediction], negative: str) -> dict[str, Performance]:
    """Return the scores of each class that occurs, in alphabetical order with the negative one last."""
    involved = defaultdict(list)
    for item in scored:
        for label in {item.reference, item.predicted}:
            involved[label].append(item)
    labels = sorted(involved, key=lambda label: (label == negative, label))
    return {label: Performance.of(involved[label], negative, label) for label in labels}

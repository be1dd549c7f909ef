"""The figures of a diagnosis for each class, and for each value of a metadata key."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.evaluation.alignment import GroupScores, ScoreTable
from shouldknow.analysis.evaluation.performance import Performance, class_performance
from shouldknow.analysis.evaluation.readiness import Readiness, readiness_of
from shouldknow.analysis.evaluation.sample import Coverage, Sample

_VALUES = 50
MISSING, OTHERS = "(none)", "(all others)"


@dataclass(frozen=True)
class ClassFigures:
    performance: Performance
    alignment: GroupScores
    """Over the predictions of this class."""


@dataclass(frozen=True)
class Slice:
    items: int
    """Those with a prediction."""
    flagged: int
    performance: Performance
    coverage: Coverage
    alignment: GroupScores
    readiness: Readiness | None


def by_class(items: Sequence[Assessment], sample: Sample, table: ScoreTable, negative: str) -> dict[str, ClassFigures]:
    """Return the figures of each class. `table` has a row for each of `items`."""
    predicted = defaultdict(list)
    for row, item in enumerate(items):
        if item.explanation:
            predicted[item.explanation.label].append(row)
    scores = class_performance(sample.scored, negative)
    return {
        label: ClassFigures(scores.get(label) or Performance.of([], negative), table.scores(predicted[label]))
        for label in sorted({*predicted, *scores}, key=lambda label: (label == negative, label))
    }


def values_of(instance: Instance, key: str) -> list[str]:
    """Return the slices that an item belongs to: one for each entry if the key holds a list."""
    value = instance.meta.get(key)
    entries = (entry for entry in (value if isinstance(value, list) else [value]) if entry not in (None, ""))
    named = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False, default=str) for e in entries)
    return list(dict.fromkeys(named)) or [MISSING]


def by_metadata(
    key: str,
    items: Sequence[Assessment],
    table: ScoreTable,
    *,
    flagged: Collection[str],
    evaluation: Collection[str] | None,
    options: AnalysisOptions,
) -> dict[str, Slice]:
    """Return the figures for each value of `key`, largest first. Past fifty, the rest are pooled.

    `table` has a row for each item with a prediction, and those come first in `items`.
    """
    rows: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        for value in values_of(item.instance, key):
            rows[value].append(row)
    largest = sorted(rows, key=lambda value: (-len(rows[value]), value))
    slices = {value: rows[value] for value in largest[:_VALUES]}
    if largest[_VALUES:]:
        slices[OTHERS] = sorted({row for value in largest[_VALUES:] for row in rows[value]})

    def figures(chosen: list[int]) -> Slice:
        members, explained = [items[row] for row in chosen], [row for row in chosen if items[row].explanation]
        sample = Sample.of(members)
        return Slice(
            items=len(explained),
            flagged=sum(item.instance.id in flagged for item in members),
            performance=Performance.of(sample.scored, options.negative_label),
            coverage=sample.coverage,
            alignment=table.scores(explained),
            readiness=readiness_of(members, evaluation, options),
        )

    return {value: figures(chosen) for value, chosen in slices.items()}

"""The figures of a diagnosis for each class, and for each value of a metadata key."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.evaluation.alignment import GroupScores, ScoreTable
from shouldknow.analysis.evaluation.readiness import Readiness, ScoredPrediction, judge_readiness, rate_of
from shouldknow.analysis.stats.intervals import Rate

_VALUES = 50
MISSING, OTHERS = "(none)", "(all others)"


@dataclass(frozen=True)
class Performance:
    """Precision and recall leave out the negative label, unless it is the class at issue."""

    labelled: int
    precision: Rate
    recall: Rate
    f1: float | None

    @classmethod
    def of(cls, answers: Sequence[ScoredPrediction], negative: str, label: str | None = None) -> "Performance":
        precision, recall = (rate_of(answers, name, label, negative=negative) for name in ("precision", "recall"))
        counted = precision.items + recall.items
        return cls(len(answers), precision, recall, 2 * precision.hits / counted if counted else None)


@dataclass(frozen=True)
class ClassFigures:
    performance: Performance
    alignment: GroupScores
    """Over the predictions of this class."""


@dataclass(frozen=True)
class Slice:
    items: int
    flagged: int
    performance: Performance
    alignment: GroupScores
    readiness: Readiness | None


def answer_of(item: Assessment) -> ScoredPrediction | None:
    truth = item.reference.label
    if truth is None or item.explanation is None:
        return None
    return ScoredPrediction(truth, item.explanation.label, item.instance.group_key)


def confusion(answers: Sequence[ScoredPrediction]) -> dict[str, dict[str, int]]:
    """The true label, then the predicted one, to the number of items."""
    table: dict[str, dict[str, int]] = defaultdict(dict)
    for (truth, predicted), count in sorted(Counter((a.truth, a.predicted) for a in answers).items()):
        table[truth][predicted] = count
    return dict(table)


def by_class(items: Sequence[Assessment], table: ScoreTable, negative: str) -> dict[str, ClassFigures]:
    predicted, involved = defaultdict(list), defaultdict(list)
    for row, item in enumerate(items):
        assert item.explanation is not None
        predicted[item.explanation.label].append(row)
        if answer := answer_of(item):
            for label in {answer.truth, answer.predicted}:
                involved[label].append(answer)
    return {
        label: ClassFigures(Performance.of(involved[label], negative, label), table.scores(predicted[label]))
        for label in sorted({*predicted, *involved}, key=lambda label: (label == negative, label))
    }


def values_of(instance: Instance, key: str) -> list[str]:
    """An item with a list under the key belongs to the slice of each entry."""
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
    """The largest slices first. Past fifty, the rest are pooled."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        for value in values_of(item.instance, key):
            rows[value].append(row)
    largest = sorted(rows, key=lambda value: (-len(rows[value]), value))
    slices: Mapping[str, list[int]] = {value: rows[value] for value in largest[:_VALUES]} | (
        {OTHERS: sorted({row for value in largest[_VALUES:] for row in rows[value]})} if largest[_VALUES:] else {}
    )

    def figures(chosen: list[int]) -> Slice:
        members = [items[row] for row in chosen]
        return Slice(
            items=len(members),
            flagged=sum(item.instance.id in flagged for item in members),
            performance=Performance.of(list(filter(None, map(answer_of, members))), options.negative_label),
            alignment=table.scores(chosen),
            readiness=readiness_of(members, evaluation, options),
        )

    return {value: figures(chosen) for value, chosen in slices.items()}


def readiness_of(
    items: Sequence[Assessment], evaluation: Collection[str] | None, options: AnalysisOptions
) -> Readiness | None:
    """On the items in `evaluation`, or without one on all that have a label."""
    if not options.targets.listed():
        return None
    chosen = (item for item in items if evaluation is None or item.instance.id in evaluation)
    answers = list(filter(None, map(answer_of, chosen)))
    return judge_readiness(answers, options.targets, negative=options.negative_label, frozen=evaluation is not None)

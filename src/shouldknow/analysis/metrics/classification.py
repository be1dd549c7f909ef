"""Precision, recall, micro-F1 and the confusion matrix of predicted labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.stats.bootstrap import ratio_draws

Labels = Sequence[str | None]
"""One label for each item. None is no answer: as a prediction it costs recall, and not precision."""


class Tally(NamedTuple):
    """What each item adds to precision (`hits` over `predicted`) and recall (`hits` over `actual`), as booleans."""

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


@dataclass(frozen=True)
class ClassificationScores:
    items: int
    precision: float
    recall: float
    f1: float

    def __str__(self) -> str:
        parts = f"precision {self.precision:.3f}, recall {self.recall:.3f}, {self.items} items"
        return f"micro-F1 {self.f1:.3f} ({parts})"


def tally(references: Labels, predictions: Labels, *, negative_label: str, label: str | None = None) -> Tally:
    """Return each item's part in the scores of `label`, or without one of every class but the negative one."""
    actual, predicted = (
        np.array([x not in (negative_label, None) if label is None else x == label for x in side], bool)
        for side in (references, predictions)
    )
    same = np.array([a == b for a, b in zip(references, predictions, strict=True)], bool)
    return Tally(same & actual, predicted, actual)


def micro_scores(references: Labels, predictions: Labels, *, negative_label: str) -> ClassificationScores:
    """Return the micro-averages over every class but the negative one. Without it, all three are the accuracy."""
    hits, said, actual = (int(part.sum()) for part in tally(references, predictions, negative_label=negative_label))
    f1 = 2 * hits / (said + actual or 1)
    return ClassificationScores(len(references), hits / (said or 1), hits / (actual or 1), f1)


def f1_draws(instances: Sequence[Instance], predictions: Labels, *, negative_label: str) -> np.ndarray:
    """Return micro-F1 against the instances' labels, and then its bootstrap draws over their groups."""
    hits, said, actual = tally([instance.label for instance in instances], predictions, negative_label=negative_label)
    return ratio_draws(np.column_stack([2 * hits, 1 * said + actual]), [i.group_key for i in instances])[0]


def confusion(references: Sequence[str], predictions: Sequence[str]) -> dict[str, dict[str, int]]:
    """Return the number of items by reference label, and then by predicted label."""
    table: dict[str, dict[str, int]] = defaultdict(dict)
    for (reference, predicted), count in sorted(Counter(zip(references, predictions, strict=True)).items()):
        table[reference][predicted] = count
    return dict(table)


def most_probable(labels: Sequence[str], probabilities: np.ndarray) -> list[str]:
    """Return the label with the highest probability in each row."""
    return [labels[column] for column in probabilities.argmax(axis=1)]

"""How well predicted labels match the gold ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shouldknow.analysis.core.records import NO_RELATION, Instance


@dataclass(frozen=True)
class TaskScores:
    items: int
    precision: float
    recall: float
    f1: float

    def __str__(self) -> str:
        parts = f"precision {self.precision:.3f}, recall {self.recall:.3f}, {self.items} items"
        return f"micro-F1 {self.f1:.3f} ({parts})"


def task_scores(instances: Sequence[Instance], labels: Sequence[str], probabilities: np.ndarray) -> TaskScores:
    """Micro-averages over every class but `no_relation`. Without that class, all three are the accuracy."""
    gold = [instance.label for instance in instances]
    predicted = [labels[column] for column in probabilities.argmax(axis=1)]
    hits = sum(truth == given != NO_RELATION for truth, given in zip(gold, predicted, strict=True))
    claimed, present = len(gold) - predicted.count(NO_RELATION), len(gold) - gold.count(NO_RELATION)
    return TaskScores(len(gold), hits / (claimed or 1), hits / (present or 1), 2 * hits / (claimed + present or 1))


def unseen_in(training: Iterable[Instance], evaluation: Iterable[Instance]) -> list[Instance]:
    """The evaluation instances whose text the training data does not hold."""
    seen = {(instance.words, instance.query) for instance in training}
    return [instance for instance in evaluation if (instance.words, instance.query) not in seen]

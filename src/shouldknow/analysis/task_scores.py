"""How well predicted labels match the gold ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shouldknow.analysis.records import NO_RELATION, Instance


@dataclass(frozen=True)
class TaskScores:
    items: int
    precision: float
    recall: float
    f1: float

    def __str__(self) -> str:
        return f"micro-F1 {self.f1:.3f} (precision {self.precision:.3f}, recall {self.recall:.3f}, {self.items} items)"


def task_scores(gold: Sequence[str], predicted: Sequence[str]) -> TaskScores:
    """Micro-averages over every class but `no_relation`. Without that class, all three are the accuracy."""
    hits = sum(g == p != NO_RELATION for g, p in zip(gold, predicted, strict=True))
    claimed, present = (sum(label != NO_RELATION for label in labels) for labels in (predicted, gold))
    return TaskScores(
        len(gold), hits / (claimed or 1), hits / (present or 1), 2 * hits / (claimed + present or 1)
    )


def unseen_in(training: Iterable[Instance], evaluation: Iterable[Instance]) -> list[Instance]:
    """The evaluation instances whose text the training data does not hold."""
    seen = {(instance.words, instance.query) for instance in training}
    return [instance for instance in evaluation if (instance.words, instance.query) not in seen]

"""Keeping evaluation items, and all that shares their text, out of training."""

from collections.abc import Iterable
from dataclasses import replace

from shouldknow.analysis.records import Dataset, Instance


class Quarantine:
    """Holds the evaluation items, the rest of their groups, and any other copy of their texts."""

    def __init__(self, evaluation: Iterable[Instance]) -> None:
        self._keys = {key for instance in evaluation for key in _keys(instance)}

    def holds(self, instance: Instance) -> bool:
        return not self._keys.isdisjoint(_keys(instance))

    def without(self, dataset: Dataset) -> Dataset:
        return subset(dataset, (instance for instance in dataset.instances if not self.holds(instance)))


def subset(dataset: Dataset, instances: Iterable[Instance]) -> Dataset:
    """These instances, with their judgments and verdicts."""
    kept = tuple(instances)
    judgments = tuple(judgment for instance in kept for judgment in dataset.judgments_of(instance.id))
    verdicts = tuple(verdict for instance in kept for verdict in dataset.verdicts_of(instance.id))
    return replace(dataset, instances=kept, judgments=judgments, verdicts=verdicts)


def _keys(instance: Instance) -> tuple[tuple[str, str], ...]:
    # Without spaces and case, so that a tokenised copy of a sentence is still that sentence.
    text = ("text", "".join(instance.text.casefold().split()))
    return (text, ("group", instance.group)) if instance.group else (text,)

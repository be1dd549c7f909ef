"""Keeping evaluation items, and all that shares their text, out of training."""

from collections.abc import Iterable

from shouldknow.analysis.records import Dataset, Instance


class Quarantine:
    """Holds the evaluation items, the rest of their groups, and any other copy of their texts."""

    def __init__(self, evaluation: Iterable[Instance]) -> None:
        self._keys = {key for instance in evaluation for key in _keys(instance)}

    def holds(self, instance: Instance) -> bool:
        return not self._keys.isdisjoint(_keys(instance))

    def without(self, dataset: Dataset) -> Dataset:
        return dataset.only(instance for instance in dataset.instances if not self.holds(instance))


def _keys(instance: Instance) -> tuple[tuple[str, str], ...]:
    # Without spaces and case, so that a tokenised copy of a sentence is still that sentence.
    text = ("text", "".join(instance.text.casefold().split()))
    return (text, ("group", instance.group)) if instance.group else (text,)

"""The frozen, random sample that a model is measured on, and the documents that are set aside for it."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import Dataset, Instance

_MARK = "evaluation"
_LEAST_SHARE = 0.1
_ROOM_TO_GROW = 2


def is_evaluation(instance: Instance) -> bool:
    """A table holds the mark as text."""
    return str(instance.meta.get(_MARK)).lower() in ("true", "1", "yes")


def as_evaluation(instance: Instance) -> Instance:
    return replace(instance, meta={**instance.meta, _MARK: True})


def share_to_reserve(size: int, pool: int) -> float:
    """Enough of a pool's documents for the set to grow. None of a file that holds little else than the set."""
    return 0 if 2 * size > pool else min(max(_LEAST_SHARE, _ROOM_TO_GROW * size / pool), 0.5)


@dataclass(frozen=True)
class HoldoutSplit:
    """The documents that only the evaluation set draws on: a random share of all, and any that it has used."""

    seed: str
    share: float
    used: Set[str] = frozenset()

    def holds(self, instance: Instance) -> bool:
        return instance.split_key in self.used or stable_fraction(self.seed, instance.split_key) < self.share

    def draw(self, pool: Sequence[Instance], count: int) -> list[Instance]:
        """Items of the reserved documents at random, and when those run out, further documents whole."""

        def place(instance: Instance) -> tuple[float, float]:
            document = 0 if self.holds(instance) else stable_fraction(self.seed, instance.split_key)
            return document, stable_fraction(self.seed, "item", instance.id)

        return [as_evaluation(instance) for instance in sorted(pool, key=place)[: max(count, 0)]]


class LeakageFilter:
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

"""Keeping what a model is measured on apart from what it learns: the evaluation set, and tests for overlap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import Dataset, Explanation, Instance

_MARK = "evaluation"
_LEAST_SHARE = 0.1
_ROOM_TO_GROW = 2
_FOR_TESTS = 0.5


def is_evaluation(instance: Instance) -> bool:
    """Return whether an item is marked as part of the evaluation set. A table holds the mark as text or a number."""
    return str(instance.meta.get(_MARK)).strip().lower() in ("true", "1", "1.0", "yes")


def as_evaluation(instance: Instance) -> Instance:
    """Return the item marked as part of the evaluation set."""
    return replace(instance, meta={**instance.meta, _MARK: True})


def reserved_for_tests(instance: Instance) -> bool:
    """Return whether an item is in the half whose edited copies test findings, and so can be in a suite.

    The half is fixed by the group, so it is the same in every run and for every model.
    """
    return stable_fraction("tests", instance.group_key) < _FOR_TESTS


def share_to_reserve(size: int, pool: int) -> float:
    """Return a share of a pool's documents that lets the set grow, or 0 if the pool holds little but the set."""
    return 0 if 2 * size > pool else min(max(_LEAST_SHARE, _ROOM_TO_GROW * size / pool), 0.5)


class LeakageFilter:
    """Holds some items, the rest of their groups, and any other copy of their texts."""

    def __init__(self, instances: Iterable[Instance]) -> None:
        instances = list(instances)
        self._texts = {instance.text_key for instance in instances}
        self._groups = {instance.group for instance in instances} - {""}

    def holds(self, instance: Instance) -> bool:
        return instance.group in self._groups or (bool(self._texts) and instance.text_key in self._texts)

    def without(self, dataset: Dataset) -> Dataset:
        """Return the data set less the items that this holds."""
        return dataset.only(instance for instance in dataset.instances if not self.holds(instance))


@dataclass(frozen=True)
class HoldoutSplit:
    """What only the evaluation set draws on: a random share of all documents, and the groups and texts it has used."""

    seed: str
    share: float
    used: LeakageFilter = field(default_factory=lambda: LeakageFilter(()))

    def holds(self, instance: Instance) -> bool:
        return self.used.holds(instance) or stable_fraction(self.seed, instance.group_key) < self.share

    def draw(self, pool: Sequence[Instance], count: int) -> list[Instance]:
        """Return random items of the reserved documents and, when those run out, further documents whole."""

        def place(instance: Instance) -> tuple[float, float]:
            document = 0 if self.holds(instance) else stable_fraction(self.seed, instance.group_key)
            return document, stable_fraction(self.seed, "item", instance.id)

        return [as_evaluation(instance) for instance in sorted(pool, key=place)[: max(count, 0)]]


@dataclass(frozen=True)
class TrainingTexts:
    """The texts whose labels a model learnt. Groups play no part, since two files may name theirs alike."""

    keys: frozenset[str] = frozenset()
    """Each text's `text_key`."""
    complete: bool = False
    """The model learnt from no other text."""

    @classmethod
    def of(cls, instances: Iterable[Instance], *, complete: bool = True) -> "TrainingTexts":
        return cls(frozenset(instance.text_key for instance in instances), complete)

    def __or__(self, other: "TrainingTexts") -> "TrainingTexts":
        """Return the texts of a model that went through both trainings."""
        return TrainingTexts(self.keys | other.keys, self.complete and other.complete)

    def has_seen(self, instance: Instance) -> bool | None:
        """Return whether the model learnt this text, or None if that is unknown."""
        if self.keys and instance.text_key in self.keys:
            return True
        return False if self.complete else None

    def mark(self, instance: Instance, explanation: Explanation) -> Explanation:
        """Return the explanation with `trained_on` set, unless it already knows more."""
        seen = explanation.trained_on or self.has_seen(instance)
        return explanation if seen in (None, explanation.trained_on) else replace(explanation, trained_on=seen)


def training_texts_of(model: object) -> TrainingTexts:
    """Return what a model records of its training. Most record nothing."""
    return getattr(model, "training_texts", TrainingTexts())

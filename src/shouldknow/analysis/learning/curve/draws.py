"""Which items each run of a curve learns from, and how its scores are compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import scipy

from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.intervals import Interval, mean_bounds


@dataclass(frozen=True)
class Draw:
    """Items in a random order of whole groups, with those first that were annotated with highlights."""

    items: list[TrainingItem]
    annotated: int

    @classmethod
    def of(cls, items: Sequence[TrainingItem], seed: int) -> "Draw":
        by_key: dict[str, list[TrainingItem]] = defaultdict(list)
        for item in items:
            by_key[item.instance.group_key].append(item)
        groups, rng = [by_key[key] for key in sorted(by_key)], Random(seed)
        rng.shuffle(groups)
        marked = marked_labels(items)
        has = {
            number: any(item.rationale for item in group)
            for number, group in enumerate(groups)
            if any(item.instance.label in marked for item in group)
        }
        # A label that takes no highlights joins at the rate at which the others have them, to keep the labels' odds.
        rate = sum(has.values()) / max(len(has), 1)
        before: list[TrainingItem] = []
        after: list[TrainingItem] = []
        for number, group in enumerate(groups):
            (before if has.get(number, rng.random() < rate) else after).extend(group)
        return cls(before + after, len(before))

    def first(self, count: int) -> list[TrainingItem]:
        """Return so many items. If they all have one label, the last gives way to the next of another."""
        label = self.items[0].instance.label
        other = next((n for n, item in enumerate(self.items) if item.instance.label != label), 0)
        return [*self.items[: count - 1], self.items[max(other, count - 1)]]


def marked_labels(items: Sequence[TrainingItem]) -> set[str | None]:
    """Return the labels that people give highlights for."""
    return {item.instance.label for item in items if item.rationale}


def paired_difference(draws: np.ndarray, *, same_test: bool, risk: float = 0.025) -> Estimate:
    """Return the mean over seeds of a difference, from its bootstrap draws as (seeds, draws).

    Where the seeds share their test items, the two errors add up. Otherwise the seeds' spread holds both.
    """
    value = float(draws[:, 0].mean())
    if draws.shape[1] == 1 or len(draws) == 1:
        return Estimate(value, None)
    of_items = float(scipy.special.ndtri(1 - risk) * draws[:, 1:].mean(axis=0).std())
    of_seeds = mean_bounds(draws[:, 0].tolist(), risk=risk).high - value
    margin = float(np.hypot(of_items, of_seeds)) if same_test else max(of_items, of_seeds)
    return Estimate(value, Interval(max(value - margin, -1), min(value + margin, 1)))

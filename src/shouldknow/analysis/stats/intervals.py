"""Intervals that respect groups: items from one sentence or document are not independent evidence."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import scipy

_IMAGINED_GROUPS = 2

Groups = Sequence[Hashable] | np.ndarray


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class Rate:
    """How often something happened, with a 95% interval."""

    hits: int
    items: int
    value: float | None
    interval: Interval
    effective_items: float
    """As many independent items would be worth the same."""

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, Hashable]]) -> "Rate":
        """Count the hits, from each item's outcome and group."""
        pairs = list(outcomes)
        return cls.among(np.array([hit for hit, _ in pairs], bool), [group for _, group in pairs])

    @classmethod
    def among(cls, outcomes: np.ndarray, groups: Groups) -> "Rate":
        """Count the hits, from an array of outcomes and the group of each."""
        if not (items := len(outcomes)):
            return cls(0, 0, None, Interval(0.0, 1.0), 0.0)
        hits, sizes = group_totals(np.column_stack([outcomes, np.ones(items, bool)]), groups).T
        value, effective = float(hits.sum() / items), _effective_items(hits, sizes)
        return cls(int(hits.sum()), items, value, exact_bounds(value, effective, risk=0.025), effective)

    def __str__(self) -> str:
        return "–" if self.value is None else f"{self.value:.1%} ({self.hits:,} of {self.items:,})"


def exact_bounds(rate: float, items: float, *, risk: float) -> Interval:
    """Clopper and Pearson's bounds, each wrong at most `risk` of the time."""
    hits, misses = rate * items, (1 - rate) * items
    return Interval(
        float(scipy.special.betaincinv(hits, misses + 1, risk)) if hits > 0 else 0.0,
        float(scipy.special.betaincinv(hits + 1, misses, 1 - risk)) if misses > 0 else 1.0,
    )


def wilson_bounds(hits: int, items: int, *, risk: float) -> Interval:
    """Return Wilson's bounds on a rate, each wrong about `risk` of the time."""
    # `scipy.stats` has these, but importing it would add half again to the time of `status`.
    if not items:
        return Interval(0.0, 1.0)
    z = NormalDist().inv_cdf(1 - risk)
    centre = (hits + z**2 / 2) / (items + z**2)
    margin = z * (hits * (items - hits) / items + z**2 / 4) ** 0.5 / (items + z**2)
    return Interval(centre - margin if hits else 0.0, centre + margin if hits < items else 1.0)


def mean_bounds(values: Sequence[float], *, risk: float) -> Interval:
    """Return Student's bounds on the mean of a few independent values, each wrong `risk` of the time."""
    if len(values) < 2:
        return Interval(-np.inf, np.inf)
    centre = float(np.mean(values))
    margin = float(scipy.special.stdtrit(len(values) - 1, 1 - risk) * np.std(values, ddof=1) / np.sqrt(len(values)))
    return Interval(centre - margin, centre + margin)


def numbered(groups: Groups) -> np.ndarray:
    """Return each item's group as a number, counting the groups from 0 in the order in which they first appear."""
    if isinstance(groups, np.ndarray) and groups.dtype.kind == "i":
        _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
        return first.argsort().argsort()[inverse]
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return np.fromiter(map(numbers.__getitem__, groups), int, len(groups))


def group_totals(rows: np.ndarray, groups: Groups) -> np.ndarray:
    """Return the sum of each group's rows, in the order in which the groups first appear."""
    codes = numbered(groups)
    return np.column_stack([np.bincount(codes, column) for column in rows.T])


def _effective_items(hits: np.ndarray, sizes: np.ndarray) -> float:
    """Return the items over the design effect, as Korn and Graubard do for surveys.

    A handful of errors cannot show that errors come alone, so the estimate starts from the worst case,
    in which a group fails as a whole, and leaves it as groups with the rarer outcome turn up.
    """
    items, groups = float(sizes.sum()), len(sizes)
    worst, rate = float((sizes**2).sum()) / items, float(hits.sum()) / items
    seen = min(np.count_nonzero(hits), np.count_nonzero(sizes - hits))
    if worst == 1 or groups == 1 or not seen:
        return items / worst
    measured = float(((hits - rate * sizes) ** 2).sum()) * groups / (groups - 1) / (items * rate * (1 - rate))
    effect = (seen * max(measured, 1) + _IMAGINED_GROUPS * worst) / (seen + _IMAGINED_GROUPS)
    few_groups = float(scipy.special.ndtri(0.95) / scipy.special.stdtrit(groups - 1, 0.95)) ** 2
    return max(items / effect * few_groups, min(items / worst, items / effect))

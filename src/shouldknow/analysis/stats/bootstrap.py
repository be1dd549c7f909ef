"""The percentile bootstrap over groups: items from one sentence or document are not independent evidence.

Each function gives *draws*: the value on the data, then one for each resample. Draws over the same items are paired,
so the interval of a difference is `Estimate.of(after - before)`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from shouldknow.analysis.stats.intervals import Groups, Interval, group_totals

FEWEST_GROUPS = 10
"""With fewer, a bootstrap's intervals are far too narrow, so there are none."""
_RESAMPLES = 1000
_MOST_GROUPS = 1000
"""More groups than this are pooled before resampling, which keeps the variance and bounds the work."""


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval | None
    """95%. None with too few groups."""

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """Return the first draw, with the middle 95% of the others."""
        bounds = np.quantile(draws[1:], [0.025, 0.975]).round(9).tolist() if len(draws) > 1 else None
        return cls(float(draws[0]), Interval(*bounds) if bounds else None)

    @property
    def above_zero(self) -> bool:
        return self.interval is not None and self.interval.low > 0

    @property
    def below_zero(self) -> bool:
        return self.interval is not None and self.interval.high < 0


def resample(groups: Sequence[str]) -> np.ndarray:
    """Return how often each draw holds each item, as (draws, items), for a statistic that is no ratio of sums."""
    names, member = np.unique(np.array(groups, object), return_inverse=True)
    return _times_drawn(len(names))[:, member]


def ratio_draws(terms: ArrayLike, groups: Groups) -> np.ndarray:
    """Return the draws of ratios of sums, as (ratios, draws). A ratio with no denominator is 0.

    `terms` is (items, ratios, 2): what each item adds to each ratio's numerator and denominator.
    """
    totals = group_totals(np.reshape(terms, (len(groups), -1)), groups)
    # Sorted, so that the order of the rows makes no difference.
    totals = totals[np.lexsort(totals.round(9).T)]
    pooled = group_totals(totals, np.random.default_rng(0).permutation(len(totals)) % _MOST_GROUPS)
    sums = (_times_drawn(len(pooled)) @ pooled).T
    return sums[::2] / np.where(sums[1::2] > 0, sums[1::2], 1)


def mean_estimate(values: Sequence[float] | np.ndarray, groups: Groups) -> Estimate:
    """Return the mean of one or more values, with its interval."""
    return Estimate.of(ratio_draws(np.column_stack([values, np.ones(len(values))]), groups)[0])


@lru_cache(4)
def _times_drawn(groups: int) -> np.ndarray:
    resamples = _RESAMPLES if groups >= FEWEST_GROUPS else 0
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), resamples)
    return np.vstack([np.ones(groups), drawn], dtype=np.float32)

"""A measure of two models on the same items, with intervals from resampling whole groups for both at once."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
from pydantic import BaseModel, ConfigDict, computed_field

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.stats.intervals import Interval

Terms = Mapping[str, tuple[float, float]]
"""By id, what an item adds to a measure's numerator and denominator. A mean adds its value and 1."""

_RESAMPLES = 2000
_FEWEST_GROUPS = 10
"""With fewer, a bootstrap's intervals are far too narrow."""


class Change(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"


class Estimate(BaseModel):
    model_config = ConfigDict(frozen=True)

    value: float
    interval: Interval | None
    """95%. None with too few groups."""


class Paired(BaseModel):
    model_config = ConfigDict(frozen=True)

    items: int
    before: Estimate
    after: Estimate
    difference: Estimate
    """After less before."""
    higher_is_better: bool = True

    @computed_field  # type: ignore[prop-decorator]
    @property
    def change(self) -> Change:
        interval = self.difference.interval
        if interval is None or interval.low <= 0 <= interval.high:
            return Change.UNCLEAR
        return Change.BETTER if (interval.low > 0) == self.higher_is_better else Change.WORSE


def pair(
    before: Terms, after: Terms, instances: Mapping[str, Instance], *, higher_is_better: bool = True
) -> Paired | None:
    """The measure over the items that both models have. None if there are none."""
    ids = sorted(before.keys() & after.keys())
    if not ids:
        return None
    groups = np.unique(np.array([instances[id].group_key for id in ids], object), return_inverse=True)[1]
    totals = np.zeros((groups.max() + 1, 2, 2))
    np.add.at(totals, groups, [(before[id], after[id]) for id in ids])
    count, rng = len(totals), np.random.default_rng(0)
    resamples = range(_RESAMPLES if count >= _FEWEST_GROUPS else 0)
    sums = np.array([totals.sum(axis=0), *(totals[rng.integers(count, size=count)].sum(axis=0) for _ in resamples)])
    first, second = (sums[:, :, 0] / np.where(sums[:, :, 1] > 0, sums[:, :, 1], 1)).T
    return Paired(
        items=len(ids),
        before=_estimate(first),
        after=_estimate(second),
        difference=_estimate(second - first),
        higher_is_better=higher_is_better,
    )


def _estimate(values: np.ndarray) -> Estimate:
    """From the value on the data, followed by those on the resamples."""
    interval = Interval(*np.quantile(values[1:], [0.025, 0.975]).round(9).tolist()) if len(values) > 1 else None
    return Estimate(value=values[0], interval=interval)

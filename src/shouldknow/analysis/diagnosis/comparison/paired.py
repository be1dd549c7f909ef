"""A measure of two models on the same items, with intervals from resampling whole groups for both at once."""

from collections.abc import Mapping
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, computed_field

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.stats.bootstrap import Estimate, ratio_draws
from shouldknow.analysis.stats.sampling import groups_of

Terms = Mapping[str, tuple[float, float]]
"""By id, what an item adds to a measure's numerator and denominator. A mean adds its value and 1."""


class Change(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "unclear"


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
    """Return the measure over the items that both models have, or None if there are none."""
    ids = sorted(before.keys() & after.keys())
    if not ids:
        return None
    first, second = ratio_draws([(before[id], after[id]) for id in ids], groups_of(instances[id] for id in ids))
    return Paired(
        items=len(ids),
        before=Estimate.of(first),
        after=Estimate.of(second),
        difference=Estimate.of(second - first),
        higher_is_better=higher_is_better,
    )

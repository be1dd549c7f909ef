"""Bounds on a rate that hold at every look: a betting confidence sequence, with groups as the unit.

A gambler bets on each group that its share of hits is above some rate. If the true rate is no higher, the bets are
at best fair, so by Ville's inequality the chance that the capital ever grows by 1 / risk is at most `risk`.
The capital is a mean over fixed stakes, so the order of the groups makes no difference.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from shouldknow.analysis.stats.intervals import group_totals

_STAKES = ((np.arange(64) + 0.5) / 64) ** 2
"""The share of the capital that is put on each item. Small stakes, which suit large groups, lie closest."""
GROWTHS = 1.05 ** np.arange(1, 300)
"""The sizes to try when planning, as multiples of the sample so far."""
_TINY = 1e-9


@dataclass(frozen=True)
class GroupCounts:
    """There are `groups[..., k]` groups of `sizes[k]` items, of which `hits[k]` are hits."""

    hits: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, outcomes: Sequence[tuple[bool, Hashable]]) -> "GroupCounts":
        """Count the kinds of group, from each item's outcome and group."""
        rows = np.reshape([(hit, 1) for hit, _ in outcomes], (-1, 2))
        kinds, counts = np.unique(group_totals(rows, [group for _, group in outcomes]), axis=0, return_counts=True)
        return cls(kinds[:, 0], kinds[:, 1], counts)

    @property
    def rate(self) -> float:
        """The share of hits, or 0 without items."""
        return float(self.groups @ self.hits / (self.groups @ self.sizes or 1))

    def shown_above(self, rate: float, *, risk: float) -> np.ndarray:
        """Return whether the true rate is shown to be above `rate`, for each row of `groups`."""
        return self._log_capital(rate) >= -np.log(risk)

    def lower_bound(self, *, risk: float) -> float:
        """Return the highest rate that the true one is shown to be above."""
        if not self.shown_above(_TINY, risk=risk):
            return 0.0
        return float(scipy.optimize.brentq(lambda rate: self._log_capital(rate) + np.log(risk), _TINY, 1))

    def growth_to_show(self, rate: float, *, risk: float) -> float:
        """Return how many times as many groups like these would show the true rate to be above `rate`."""
        shown = replace(self, groups=np.outer(GROWTHS, self.groups)).shown_above(rate, risk=risk)
        return float(GROWTHS[shown.argmax() if shown.any() else -1])

    def _log_capital(self, rate: float) -> np.ndarray:
        gain = (self.hits / rate - self.sizes)[:, None]
        # A group wins only on as much as the capital could cover, but loses on the whole stake.
        # So a few large groups cannot prove much, and cannot hide their errors either.
        stakes = np.where(gain > 0, np.minimum(_STAKES, 1 / self.sizes[:, None]), _STAKES)
        logs = self.groups @ np.log(np.maximum(1 + stakes * gain, np.finfo(float).tiny))
        return scipy.special.logsumexp(logs, axis=-1) - np.log(len(_STAKES))

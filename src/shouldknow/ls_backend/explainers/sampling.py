"""Masks for LIME and SHAP. Both draw from one sequence, so they can share half of their model calls."""

import numpy as np

_GOLDEN = (5**0.5 - 1) / 2
_LEAST_PER_UNIT = 2


def budget(samples: int, units: int) -> int:
    """With fewer samples than this, the weights of a long sentence would not be determined."""
    return max(samples, _LEAST_PER_UNIT * units)


def local_masks(units: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Rows that show at least half of the units. Any first part of them covers the sizes evenly."""
    hidden = 1 + ((random.random() + _GOLDEN * np.arange(count)) % 1 * (units // 2)).astype(int)
    return random.random((count, units)).argsort(axis=1) >= hidden[:, None]


def paired(masks: np.ndarray) -> np.ndarray:
    """With their complements, which cancel what any two words do together out of a regression."""
    return np.vstack([masks, ~masks])


def all_masks(units: int) -> np.ndarray:
    return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(bool)


def distinct(masks: np.ndarray, count: int) -> np.ndarray:
    """The first `count` different rows."""
    return masks[np.sort(np.unique(masks, axis=0, return_index=True)[1])[:count]]

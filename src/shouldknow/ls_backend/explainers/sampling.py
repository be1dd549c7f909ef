"""Masks for LIME and SHAP. Both draw from one sequence, so they can share half of their model calls."""

import numpy as np

_GOLDEN = (5**0.5 - 1) / 2


def local_masks(units: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Return rows that show at least half of the units. Any first part of them covers the sizes evenly."""
    hidden = 1 + ((random.random() + _GOLDEN * np.arange(count)) % 1 * (units // 2)).astype(int)
    return random.random((count, units)).argsort(axis=1) >= hidden[:, None]


def paired(masks: np.ndarray) -> np.ndarray:
    """Return masks with their complements, which cancel any two words' joint effect out of a regression."""
    return np.vstack([masks, ~masks])


def all_masks(units: int) -> np.ndarray:
    """Return every way to show or hide the units."""
    return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(bool)

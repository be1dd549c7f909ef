"""Weights from fewer model calls than there are words, by a Gaussian process whose prior comes from a guess.

The score is taken for a sum of three parts: some multiple of the guess, each unit's own departure from that, and what
units do together. The last two are expected to be largest for the units that seem to matter.
"""

import numpy as np

from shouldknow.ls_backend.explainers.surrogate import likeness

_SHOWN = 0.75
"""The mean share of the units that LIME's masks show."""
_DEPARTURE, _TOGETHER = 0.5, (0.01, 0.1, 1.0)
"""Variances, where that of the multiple is 1. Of the three, the one that best explains the answers is used."""
_NOISE = 0.005
_ANY_UNIT = 0.5
_RELEVANCE = 3


def mean_effects(shown: np.ndarray, changes: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Return what showing each unit adds on average, from each mask's change in the score. `guess` needs no scale."""
    guess = _direction(guess)
    first = _fit(shown, changes, guess, np.abs(guess))
    return _fit(shown, changes, guess, np.abs(guess) + np.abs(_direction(first)))


def _fit(shown: np.ndarray, changes: np.ndarray, guess: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    sizes = _direction(sizes + (_ANY_UNIT * sizes.mean() or 1))
    relevance = _RELEVANCE * sizes**1.5 / np.sum(sizes**1.5)
    hidden = 1.0 - shown
    with_slopes = np.outer(hidden @ guess, guess) + _DEPARTURE * hidden * sizes**2
    alone, alike = 1 + with_slopes @ hidden.T, likeness(hidden, hidden, relevance) + _NOISE * np.eye(len(shown))
    together = min(_TOGETHER, key=lambda variance: _surprise(alone + variance * alike, changes))
    # Likeness is a product over the units, so its mean over independent draws is the product of their means.
    if_shown, if_hidden = np.exp(-relevance * hidden), np.exp(-relevance * shown)
    either = _SHOWN * if_shown + (1 - _SHOWN) * if_hidden
    with_effects = together * either.prod(axis=1, keepdims=True) / either * (if_shown - if_hidden) - with_slopes
    return np.linalg.solve(alone + together * alike, changes) @ with_effects


def _surprise(covariance: np.ndarray, changes: np.ndarray) -> float:
    """Return twice the negative log-likelihood, up to a constant, at the scale that suits `changes` best."""
    spread = changes @ np.linalg.solve(covariance, changes)
    return len(changes) * np.log(spread or 1) + np.linalg.slogdet(covariance)[1]


def _direction(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)

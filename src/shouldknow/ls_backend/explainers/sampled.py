"""What LIME and SHAP share: asking the model only until the weights are accurate enough."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shouldknow.ls_backend.explainers.masking import MaskingExplainer
from shouldknow.ls_backend.explainers.surrogate import Surrogate
from shouldknow.ls_backend.explainers.value_function import ValueFunction

Scores = Callable[[np.ndarray], np.ndarray]

QUERIES = 4000
"""Masks put to the surrogate, of which the first are also put to the model."""
_FIRST_SAMPLES = 64
_MOST_SAMPLES = 2048
"""Fitting the surrogate grows with the cube of this."""
_ERROR_PER_MISS = 6
"""A weight's squared error is about this many times the surrogate's miss, divided by the samples."""
_EIGHT_BIT_ACCURACY = 0.98


@dataclass(frozen=True, kw_only=True)
class SampledExplainer(MaskingExplainer):
    samples: int = 1024
    """The most model calls for an instance. Without `tuned`, all of them are made."""
    accuracy: float = 0.95
    """Sampling stops when the weights' correlation with their converged values is estimated at this."""

    @property
    def least_bits(self) -> int:
        return 8 if self.accuracy <= _EIGHT_BIT_ACCURACY else 32

    def converge(self, game: ValueFunction, masks: np.ndarray, estimate: Callable[[Scores], np.ndarray]) -> np.ndarray:
        """Run `estimate` on surrogates fitted to more and more of `masks`."""
        masks = masks[np.sort(np.unique(masks, axis=0, return_index=True)[1])][: min(self.samples, _MOST_SAMPLES)]
        count = max(_FIRST_SAMPLES, 2 * game.size)
        while True:
            surrogate = Surrogate(masks[:count], game(masks[:count]))
            weights = estimate(surrogate)
            allowed = weights.var() * (self.accuracy**-2 - 1)
            error = _ERROR_PER_MISS * surrogate.miss / count
            if error <= allowed or count >= len(masks):
                return weights
            # The error falls somewhat faster than the samples grow, as the surrogate also improves.
            count = int(count * np.clip((error / max(allowed, 1e-12)) ** 0.75, 1.25, 2.5))

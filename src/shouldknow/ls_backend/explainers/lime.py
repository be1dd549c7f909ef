"""LIME: a linear model of the prediction, fitted on versions of the text with up to half of it hidden."""

import numpy as np

from shouldknow.ls_backend.explainers.sampled import QUERIES, SampledExplainer
from shouldknow.ls_backend.explainers.sampling import local_masks
from shouldknow.ls_backend.explainers.value_function import ValueFunction

_KERNEL_WIDTH = 25
"""The library's own for text, on a cosine distance from 0 to 100."""


class Lime(SampledExplainer):
    name = "lime"
    version = 2

    def weigh(self, game: ValueFunction, random: np.random.Generator) -> np.ndarray:
        hiding = local_masks(game.size, QUERIES if self.tuned else self.samples - 1, random)
        shown = np.vstack([np.ones(game.size, bool), hiding])
        if not self.tuned:
            return lime_weights(shown, game(shown))
        return self.converge(game, shown, lambda scores: lime_weights(shown, scores(shown)))


def lime_weights(shown: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the library's regression, for every unit."""
    from lime.lime_base import LimeBase

    distances = 100 * (1 - np.sqrt(shown.mean(axis=1)))
    regression = LimeBase(lambda distance: np.exp(-0.5 * (distance / _KERNEL_WIDTH) ** 2))
    _, found, _, _ = regression.explain_instance_with_data(
        shown.astype(float), scores[:, None], distances, 0, shown.shape[1], feature_selection="none"
    )
    return np.array([weight for _, weight in sorted(found)])

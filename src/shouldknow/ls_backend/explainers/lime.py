"""LIME: a linear model of the prediction, fitted on versions of the text with up to half of it hidden."""

from dataclasses import dataclass

import numpy as np

from shouldknow.ls_backend.explainers.game import Game
from shouldknow.ls_backend.explainers.masking import MaskingExplainer
from shouldknow.ls_backend.explainers.sampling import budget, distinct, local_masks
from shouldknow.ls_backend.explainers.surrogate import MOST_SAMPLES, QUERIES, Surrogate

_KERNEL_WIDTH = 25
"""The library's own for text, on a cosine distance from 0 to 100."""


@dataclass(frozen=True, kw_only=True)
class Lime(MaskingExplainer):
    name = "lime"

    samples: int = 144

    def weigh(self, game: Game, random: np.random.Generator) -> np.ndarray:
        samples = budget(self.samples, game.size)
        shown = np.vstack([np.ones(game.size, bool), local_masks(game.size, max(QUERIES, samples - 1), random)])
        if not self.tuned or samples > MOST_SAMPLES:
            return lime_weights(shown[:samples], game(shown[:samples]))
        asked = distinct(shown, samples)
        return lime_weights(shown, Surrogate(asked, game(asked))(shown))


def lime_weights(shown: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The library's regression, for every unit."""
    from lime.lime_base import LimeBase

    distances = 100 * (1 - np.sqrt(shown.mean(axis=1)))
    regression = LimeBase(lambda distance: np.exp(-0.5 * (distance / _KERNEL_WIDTH) ** 2))
    _, found, _, _ = regression.explain_instance_with_data(
        shown.astype(float), scores[:, None], distances, 0, shown.shape[1], feature_selection="none"
    )
    return np.array([weight for _, weight in sorted(found)])

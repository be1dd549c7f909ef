"""Occlusion: hide each word alone."""

import numpy as np

from shouldknow.ls_backend.explainers.masking import MaskingExplainer
from shouldknow.ls_backend.explainers.value_function import ValueFunction


class Occlusion(MaskingExplainer):
    """One model call for each word. Two words that can stand in for each other both get nothing."""

    name = "occlusion"

    def weigh(self, game: ValueFunction, random: np.random.Generator) -> np.ndarray:
        return game.drops()

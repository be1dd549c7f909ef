"""Occlusion: hide each word alone."""

import numpy as np

from shouldknow.ls_backend.explainers.game import Game
from shouldknow.ls_backend.explainers.masking import MaskingExplainer


class Occlusion(MaskingExplainer):
    """One model call for each word. Two words that can stand in for each other both get nothing."""

    name = "occlusion"

    def weigh(self, game: Game, random: np.random.Generator) -> np.ndarray:
        return game.drops()

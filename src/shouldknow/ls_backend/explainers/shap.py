"""SHAP: each word's Shapley value in the prediction's log-odds."""

import threading

import numpy as np

from shouldknow.ls_backend.explainers.sampled import QUERIES, SampledExplainer
from shouldknow.ls_backend.explainers.sampling import all_masks, local_masks, paired
from shouldknow.ls_backend.explainers.value_function import ValueFunction

_EXACT_UP_TO = 7
_GLOBAL_GENERATOR = threading.Lock()


class Shap(SampledExplainer):
    name = "shap"
    version = 2

    def weigh(self, game: ValueFunction, random: np.random.Generator) -> np.ndarray:
        if not self.tuned:
            return _kernel_explainer(game, self.samples, random)
        ends = paired(np.zeros((1, game.size), bool))
        empty, full = game(ends)
        if game.size <= _EXACT_UP_TO and 2**game.size <= self.samples:
            shown = all_masks(game.size)[1:-1]
            return shapley_regression(shown, game(shown) - empty, full - empty)
        local = local_masks(game.size, QUERIES, random)
        # The surrogate learns more from unrelated masks than from complements.
        asked = np.vstack([ends, local ^ (np.arange(QUERIES)[:, None] % 2 == 1)])
        shown = paired(local)
        return self.converge(game, asked, lambda scores: shapley_regression(shown, scores(shown) - empty, full - empty))


def _kernel_explainer(game: ValueFunction, samples: int, random: np.random.Generator) -> np.ndarray:
    from shap import KernelExplainer

    # The library draws from NumPy's global generator, so its users take turns and put it back.
    with _GLOBAL_GENERATOR:
        state = np.random.get_state()
        np.random.seed(random.integers(2**32))
        try:
            explainer = KernelExplainer(game, np.zeros((1, game.size)))
            return explainer.shap_values(np.ones(game.size), nsamples=samples, l1_reg=0)
        finally:
            np.random.set_state(state)


def shapley_regression(shown: np.ndarray, gains: np.ndarray, total: float) -> np.ndarray:
    """Shapley values from the gains, over hiding everything, of masks that are neither empty nor full."""
    units, sizes = shown.shape[1], shown.sum(axis=1)
    # The Shapley kernel's weight for a size is shared among the masks drawn at that size.
    root = (sizes * (units - sizes) * np.bincount(sizes)[sizes]) ** -0.5
    # Centred rows leave the sum of the values free, and the least solution puts it at zero.
    centred = shown - sizes[:, None] / units
    around = np.linalg.lstsq(centred * root[:, None], (gains - sizes * total / units) * root, rcond=1e-10)[0]
    return around + total / units

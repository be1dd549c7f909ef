"""A cheap stand-in for the model, learnt from a few of its answers and then asked thousands of times.

LIME and SHAP fit a line, so whatever words do together is noise to them, and only many samples average
it out. A Gaussian process learns those interactions, among the few words that have them, instead.
"""

import numpy as np

_TUNING_SAMPLES = 256
_TUNING_STEPS = 15


class Surrogate:
    """Two masks are alike by exp(-distance), where each unit on which they differ adds its own relevance."""

    def __init__(self, shown: np.ndarray, scores: np.ndarray) -> None:
        self._shown = shown.astype(float)
        self._mean, self._spread = scores.mean(), scores.std()
        standard = (scores - self._mean) / (self._spread or 1)
        self._relevance, noise = _tune(self._shown, standard)
        covariance = likeness(self._shown, self._shown, self._relevance) + noise * np.eye(len(shown))
        inverse = np.linalg.inv(covariance)
        self._coefficients = inverse @ standard
        self.miss = np.mean((self._spread * self._coefficients / np.diag(inverse)) ** 2)
        """The mean squared error on each sample when it is left out."""

    def __call__(self, shown: np.ndarray) -> np.ndarray:
        standard = likeness(shown.astype(float), self._shown, self._relevance) @ self._coefficients
        return self._mean + self._spread * standard


def likeness(these: np.ndarray, those: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """Return how alike each of these masks is to each of those, from 0 to 1."""
    return np.exp(2 * (these * relevance) @ those.T - (these @ relevance)[:, None] - those @ relevance)


def _tune(shown: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the most probable relevances, and noise as a share of the signal."""
    from scipy.linalg import cho_factor, cho_solve
    from scipy.optimize import minimize

    # The prior is log-normal, and expects a unit with a steep slope to be the one that interacts.
    centred = shown - shown.mean(axis=0)
    slopes = np.abs(np.linalg.solve(centred.T @ centred + 3 * np.eye(shown.shape[1]), centred.T @ scores))
    expected = (slopes + 0.3 * slopes.mean() + 1e-9) ** 1.5
    prior = np.log([*(expected / expected.sum()), 2, 0.01])
    shown, scores = shown[:_TUNING_SAMPLES], scores[:_TUNING_SAMPLES]
    identity = np.eye(len(shown))

    def surprise(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log posterior, and its gradient."""
        relevance, (signal, noise) = np.exp(logs[:-2]), np.exp(logs[-2:])
        covariance = signal * likeness(shown, shown, relevance)
        factor = cho_factor(covariance + noise * identity)
        inverse = cho_solve(factor, identity)
        coefficients, stray = inverse @ scores, logs - prior
        value = (scores @ coefficients + stray @ stray) / 2 + np.log(np.diag(factor[0])).sum()
        by_entry = (inverse - np.outer(coefficients, coefficients)) / 2
        by_log_entry = by_entry * covariance
        by_relevance = -2 * relevance * (shown * (by_log_entry @ (1 - shown))).sum(axis=0)
        return value, np.r_[by_relevance, by_log_entry.sum(), noise * np.trace(by_entry)] + stray

    bounds = np.c_[prior - 6, prior + 6]
    best = minimize(surprise, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _TUNING_STEPS}).x
    return np.exp(best[:-2]), float(np.exp(best[-1] - best[-2]))

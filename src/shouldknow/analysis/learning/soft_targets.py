"""Multinomial logistic regression in which a row may weigh on every label, at the cost of a row with one."""

from typing import Any

import numpy as np
import scipy


def regress_on_soft_targets(
    table: Any, targets: np.ndarray, *, inverse_penalty: float, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and the intercepts that scikit-learn finds with each row repeated for each of its labels."""
    table = scipy.sparse.hstack([table, np.ones((len(targets), 1))], format="csr")
    shape = (table.shape[1], targets.shape[1])
    penalties = np.append(np.full(shape[0] - 1, 1 / inverse_penalty), 0)[:, None] / targets.sum()
    targets = targets / targets.sum()
    totals = targets.sum(axis=1, keepdims=True)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(shape)
        logs, pull = scipy.special.log_softmax(table @ weights, axis=1), penalties * weights
        gradient = table.T @ (totals * np.exp(logs) - targets) + pull
        return float(np.vdot(pull, weights) / 2 - np.vdot(targets, logs)), gradient.ravel()

    def curvature(flat: np.ndarray, direction: np.ndarray) -> np.ndarray:
        step, chances = direction.reshape(shape), scipy.special.softmax(table @ flat.reshape(shape), axis=1)
        moved = chances * (table @ step)
        moved -= chances * moved.sum(axis=1, keepdims=True)
        return (table.T @ (totals * moved) + penalties * step).ravel()

    start, options = np.zeros(shape).ravel(), {"gtol": tolerance}
    found = scipy.optimize.minimize(loss, start, method="trust-ncg", jac=True, hessp=curvature, options=options)
    weights = found.x.reshape(shape)
    return weights[:-1], weights[-1]

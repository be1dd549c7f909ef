"""How well scores put the errors first."""

import numpy as np

_STEPS = 50


def average_precision(scores: np.ndarray, wrong: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return average precision as scikit-learn defines it, for every row of `weights` at once."""
    order, ends = _ranked(scores)
    ordered = weights[:, order]
    found, read = (ordered * wrong[order]).cumsum(axis=1)[:, ends], ordered.cumsum(axis=1)[:, ends]
    gained = np.diff(found, axis=1, prepend=0)
    return (gained * found / np.maximum(read, 1)).sum(axis=1) / np.maximum(found[:, -1], 1)


def precision_recall_f1(flagged: np.ndarray, wrong: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the three scores for every row of `weights`."""
    hits, claimed, errors = (weights @ mask.astype(np.float32) for mask in (flagged & wrong, flagged, wrong))
    return hits / np.maximum(claimed, 1), hits / np.maximum(errors, 1), 2 * hits / np.maximum(claimed + errors, 1)


def best_threshold(scores: np.ndarray, wrong: np.ndarray) -> tuple[float, float]:
    """Return the threshold at which flagging every score from it upwards has the best F1, and that F1."""
    order, ends = _ranked(scores)
    f1 = 2 * wrong[order].cumsum()[ends] / (ends + 1 + wrong.sum())
    return float(scores[order][ends[f1.argmax()]]), float(f1.max())


def caught(scores: np.ndarray, wrong: np.ndarray) -> tuple[float, ...]:
    """Return the share of errors found after reviewing 0%, 2%, … 100% of the items, highest score first."""
    order, ends = _ranked(scores)
    # Within a tie the order is chance, so the curve runs straight.
    reviewed, found = np.r_[0, ends + 1] / len(scores), np.r_[0, wrong[order].cumsum()[ends]] / max(wrong.sum(), 1)
    return tuple(np.interp(np.linspace(0, 1, _STEPS + 1), reviewed, found).round(4).tolist())


def _ranked(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order from the highest score down, and the last place of each run of equal scores."""
    order = np.argsort(-scores, kind="stable")
    return order, np.r_[np.flatnonzero(np.diff(scores[order])), len(scores) - 1]

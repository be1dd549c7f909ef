"""How good the predicted labels are, and how far they depend on the rationales, under ERASER's key names."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.metrics.eraser.results import Result
from shouldknow.analysis.metrics.faithfulness import SHARES

_MEASURES = ("comprehensiveness", "sufficiency")
log = logging.getLogger(__name__)


def classification_scores(results: Sequence[Result], gold: Sequence[str], names: Mapping[str, str]) -> dict[str, Any]:
    """Score the predictions and the erasures. Each optional part must be in all of `results` or in none."""
    from sklearn.metrics import classification_report

    predicted = [names.get(str(result.classification), result.classification) for result in results]
    if unknown := sorted({str(label) for label in predicted} - set(gold)):
        log.warning("No item has the gold label %s, so those predictions count as wrong.", ", ".join(unknown))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0)
    scores = {"accuracy": float(np.mean(np.array(gold) == np.array(predicted))), "prf": report}
    for measure in _MEASURES:
        scores |= _falls(results, measure)
    return scores | aopc(results, "thresholded_scores")


def _falls(results: Sequence[Result], measure: str) -> dict[str, float | None]:
    from scipy.stats import entropy

    names, rows = (measure, f"{measure}_entropy", f"{measure}_kl"), []
    for result in results:
        whole, erased = result.classification_scores, getattr(result, f"{measure}_classification_scores")
        if not (whole and erased and result.classification):
            return dict.fromkeys(names)
        before, after = list(whole.values()), [erased[label] for label in whole]
        fall = whole[result.classification] - erased[result.classification]
        rows.append((fall, entropy(before) - entropy(after), entropy(after, before)))
    means = np.mean(rows, axis=0).tolist()
    if math.isinf(means[2]):
        log.warning("%s is infinite, because a class has a probability of exactly 0. It is left empty.", names[2])
    return {name: mean if math.isfinite(mean) else None for name, mean in zip(names, means, strict=True)}


def aopc(results: Sequence[Result], part: str) -> dict[str, Any]:
    """Return the mean fall over ERASER's five thresholds or, if the results lack one, over those that they have."""
    steps = [{step.threshold: step for step in getattr(result, part) or ()} for result in results]
    for result, found in zip(results, steps, strict=True):
        if found.keys() != steps[0].keys():
            raise InputError(f"{result.id!r} has other thresholds than {results[0].id!r}. Use the same throughout.")
    thresholds = list(SHARES) if set(SHARES) <= steps[0].keys() else sorted(steps[0])
    if thresholds and thresholds != list(SHARES):
        log.warning("The AOPC is over the thresholds %s, not ERASER's %s.", thresholds, list(SHARES))
    scores: dict[str, Any] = {"aopc_thresholds": thresholds or None}
    for measure in _MEASURES:
        key = f"{measure}_classification_scores"
        points = [
            float(np.mean([_fall(r, getattr(found[t], key)) for r, found in zip(results, steps, strict=True)]))
            for t in thresholds
        ]
        scores[f"{measure}_aopc"] = float(np.mean(points)) if points else None
        scores[f"{measure}_aopc_points"] = points or None
    return scores


def _fall(result: Result, erased: dict[str, float]) -> float:
    assert result.classification_scores and result.classification is not None
    return result.classification_scores[result.classification] - erased[result.classification]

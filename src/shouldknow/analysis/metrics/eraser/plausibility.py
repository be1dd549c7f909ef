"""How well predicted rationales agree with people's, under ERASER's key names."""

from collections.abc import Hashable, Iterable, Mapping, Set
from statistics import fmean
from typing import Any

import numpy as np

from shouldknow.analysis.core.records import Span

Key = tuple[str, str]
"""An annotation and one of its documents."""
Spans = Mapping[Key, Set[Span]]


def iou_scores(truth: Spans, predicted: Spans, threshold: float) -> dict[str, Any]:
    """Score spans: one is a hit if its intersection over union with some true span reaches `threshold`."""
    truth, predicted = _filled(truth), _filled(predicted)
    hits = {
        key: sum(max((_iou(span, true) for true in truth.get(key, ())), default=0) >= threshold for span in spans)
        for key, spans in predicted.items()
    }
    micro = (_ratio(sum(hits.values()), sum(map(len, side.values()))) for side in (predicted, truth))
    macro = (_mean(hits.get(key, 0) / len(spans) for key, spans in side.items()) for side in (predicted, truth))
    return {"threshold": threshold, "micro": _prf(*micro), "macro": _prf(*macro)}


def exact_scores(truth: Mapping[Key, Set[Hashable]], predicted: Mapping[Key, Set[Hashable]]) -> dict[str, Any]:
    """Score exact matches of spans or words. A document in which neither side has any is left out."""
    pairs = [(truth.get(key, set()), predicted.get(key, set())) for key in sorted({*truth, *predicted})]
    counts = [(len(true & given), len(given), len(true)) for true, given in pairs if true or given]
    each = [_prf(_ratio(hits, given), _ratio(hits, true)) for hits, given, true in counts]
    hits, given, true = (sum(count[column] for count in counts) for column in range(3))
    return {
        "instance_micro": _prf(_ratio(hits, given), _ratio(hits, true)),
        "instance_macro": {name: _mean(scores[name] for scores in each) for name in ("p", "r", "f1")},
    }


def words_of(spans: Spans) -> dict[Key, set[int]]:
    """Return the positions that each document's spans cover."""
    return {key: {word for span in found for word in range(*span)} for key, found in spans.items()}


def soft_scores(documents: Iterable[tuple[np.ndarray, np.ndarray]]) -> dict[str, float | None]:
    """Return mean ranking scores over (marked, weights) pairs. None where no document defines the measure."""
    from sklearn.metrics import auc, precision_recall_curve, roc_curve

    areas, precisions, rocs = [], [], []
    for marked, weights in documents:
        if not marked.any():
            continue
        precision, recall, _ = precision_recall_curve(marked, weights)
        areas.append(auc(recall, precision))
        if not marked.all():
            precisions.append(-np.diff(recall) @ precision[:-1])
            rocs.append(auc(*roc_curve(marked, weights)[:2]))
    found = {"auprc": areas, "average_precision": precisions, "roc_auc_score": rocs}
    return {name: fmean(values) if values else None for name, values in found.items()}


def _filled(spans: Spans) -> Spans:
    return {key: found for key, found in spans.items() if found}


def _iou(one: Span, other: Span) -> float:
    shared = max(0, min(one[1], other[1]) - max(one[0], other[0]))
    return _ratio(shared, one[1] - one[0] + other[1] - other[0] - shared)


def _prf(precision: float, recall: float) -> dict[str, float]:
    return {"p": precision, "r": recall, "f1": _ratio(2 * precision * recall, precision + recall)}


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0.0])

"""From a model and its explanation to a line of ERASER's results."""

import math
from collections.abc import Set
from statistics import fmean
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.core.text import runs
from shouldknow.analysis.io.formats.eraser import annotation_id
from shouldknow.analysis.metrics.eraser.results import Erased, Rationale, Result, Stretch
from shouldknow.analysis.metrics.faithfulness import SHARES

RANDOM_ORDERS = 10
"""As in the paper."""
_SHARE_WITHOUT_EVIDENCE = 0.1


def evidence_share(dataset: Dataset) -> float:
    """Return the mean share of a text that people marked, which ERASER takes as the size of a hard rationale."""
    shares = [len(j.highlights) / len(dataset.by_id[j.instance_id].offsets) for j in dataset.judgments if j.highlights]
    return fmean(shares) if shares else _SHARE_WITHOUT_EVIDENCE


def check_fit(dataset: Dataset) -> None:
    """Raise `InputError` unless each item has one document."""
    for instance in dataset.instances:
        if "docids" in instance.meta:
            raise InputError(f"{instance.id!r} has several documents, and ERASER's results are written for one only.")


def result_of(
    model: Classifier | None,
    instance: Instance,
    explanation: Explanation,
    *,
    share: float,
    rationale: Set[int] | None = None,
    random_orders: int = 0,
    seed: int = 0,
) -> Result:
    """Return one item's result. Its hard rationale is `rationale`, or else the weightiest `share` of words.

    Without a `model`, nothing is erased, so the result can be scored only for plausibility and accuracy.
    """
    generator = np.random.default_rng([seed, int(instance.content_key[:8], 16)])
    weights = np.array(explanation.weights)
    # Ties fall at random, or a method with many would be judged by word order.
    ranks = np.argsort(np.lexsort((generator.random(len(weights)), -weights)))
    hard = _top(ranks, share) if rationale is None else np.isin(np.arange(len(weights)), list(rationale))
    said: dict[str, Any] = {
        "annotation_id": annotation_id(instance),
        "rationales": [_rationale(instance, weights, hard)],
        "classification": explanation.label,
    }
    if model is None:
        return Result.model_validate(said)
    orders = [ranks, *(generator.permutation(len(weights)) for _ in range(random_orders))]
    chosen = np.array([hard, *(_top(order, part) for order in orders for part in SHARES)])
    masks, rows = np.unique(np.vstack([np.ones_like(hard), ~chosen, chosen]), axis=0, return_inverse=True)
    found = model.predict_masked(instance, masks, remove=True)[rows.ravel()]
    without, only = found[1:].reshape(2, len(chosen), -1)

    def named(row: np.ndarray) -> dict[str, float]:
        return dict(zip(model.labels, row.tolist(), strict=True))

    def steps(first: int, count: int) -> list[Erased]:
        means = (
            side[1:].reshape(len(orders), len(SHARES), -1)[first : first + count].mean(0) for side in (without, only)
        )
        return [
            Erased(
                threshold=part,
                comprehensiveness_classification_scores=named(removed),
                sufficiency_classification_scores=named(kept),
            )
            for part, removed, kept in zip(SHARES, *means, strict=True)
        ]

    return Result(
        **said,
        classification_scores=named(found[0]),
        comprehensiveness_classification_scores=named(without[0]),
        sufficiency_classification_scores=named(only[0]),
        thresholded_scores=steps(0, 1),
        random_thresholded_scores=steps(1, random_orders) if random_orders else None,
    )


def _top(ranks: np.ndarray, share: float) -> np.ndarray:
    return ranks < math.ceil(round(share * len(ranks), 9))


def _rationale(instance: Instance, weights: np.ndarray, hard: np.ndarray) -> Rationale:
    spans = runs(np.flatnonzero(hard).tolist())
    return Rationale(
        docid=instance.group or instance.id,
        hard_rationale_predictions=[Stretch(start_token=start, end_token=end) for start, end in spans],
        soft_rationale_predictions=weights.tolist(),
    )

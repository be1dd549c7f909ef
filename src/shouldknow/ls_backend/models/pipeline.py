"""ERASER's pipeline: one model selects the sentences that hold evidence, and another classifies only those."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.core.text import sentences_of
from shouldknow.analysis.counterfactuals.edits import keep_words
from shouldknow.ls_backend.models.base import LEAST_SELECTED, Model, ModelInfo

EVIDENCE, OTHER = "evidence", "other"
"""The selector's labels."""


def excerpt(instance: Instance, sentence: Span) -> tuple[Instance, np.ndarray]:
    """Return a sentence with the query and the entities, and the position in `instance` of each of its words."""
    edit = keep_words(instance, set(range(*sentence)))
    assert edit is not None
    return edit.instance, np.array(edit.sources)


class Pipeline:
    """The logits of a text are the mean of its selected sentences' logits."""

    def __init__(self, info: ModelInfo, selector: Model, classifier: Model, *, share: float) -> None:
        self.labels, self.version, self.training_texts = info.labels, info.version, info.training_texts
        self._selector, self._classifier, self._share = selector, classifier, share
        self._excerpts = lru_cache(maxsize=32)(lambda instance: [excerpt(instance, s) for s in sentences_of(instance)])

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        probabilities = np.empty((len(instances), len(self.labels)))
        for row, instance in enumerate(instances):
            excerpts = self._excerpts(instance)
            chosen = self._classifier.predict([excerpts[number][0] for number in self._select(instance)])
            probabilities[row] = scipy.special.softmax(_logs(chosen).mean(axis=0))
        return probabilities

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        excerpts, column = self._excerpts(instance), self._selector.labels.index(EVIDENCE)
        scores = np.stack(
            [self._selector.predict_masked(part, keep[:, at], remove=remove)[:, column] for part, at in excerpts],
            axis=1,
        )
        # A sentence that was removed whole is no longer there to select.
        left = np.stack([keep[:, at].any(axis=1) | (not remove) for _, at in excerpts], axis=1)
        chosen = np.zeros(scores.shape, bool)
        for row in range(len(keep)):
            chosen[row, self._best(np.where(left[row], scores[row], -1), int(left[row].sum()))] = True
        logits = np.zeros((len(keep), len(self.labels)))
        for (part, at), rows in zip(excerpts, chosen.T, strict=True):
            logits[rows] += _logs(self._classifier.predict_masked(part, keep[rows][:, at], remove=remove))
        return scipy.special.softmax(logits / chosen.sum(axis=1, keepdims=True), axis=1)

    def unread(self, instance: Instance) -> frozenset[int]:
        parts = self._excerpts(instance)
        read = {int(p) for part, at in parts for p in np.delete(at, list(self._selector.unread(part)))}
        return frozenset(range(len(instance.words))) - read

    def selection(self, instance: Instance) -> np.ndarray:
        weights = np.zeros(len(instance.words))
        for number, score in self._select(instance).items():
            at = self._excerpts(instance)[number][1]
            weights[at] = np.maximum(weights[at], max(score, LEAST_SELECTED))
        return weights

    def _select(self, instance: Instance) -> dict[int, float]:
        answers = self._selector.predict([part for part, _ in self._excerpts(instance)])
        scores = answers[:, self._selector.labels.index(EVIDENCE)]
        return {int(number): float(scores[number]) for number in self._best(scores, len(scores))}

    def _best(self, scores: np.ndarray, sentences: int) -> np.ndarray:
        return np.argsort(-scores, kind="stable")[: max(1, math.ceil(round(self._share * sentences, 9)))]


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, np.finfo(float).tiny))

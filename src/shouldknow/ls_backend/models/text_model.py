"""Any function from texts to probabilities, as a model."""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.marking import Marking
from shouldknow.ls_backend.models.spec import ModelSpec

Classify = Callable[[list[Any]], Any]
"""From texts to a row of probabilities for each."""
_TEXTS_AT_ONCE = 64
_REMEDY = "Check that it takes strings, and returns {label: probability} for every label."


class TextModel:
    _unknown = "[UNK]"

    def __init__(self, info: ModelInfo, spec: ModelSpec, classify: Classify) -> None:
        self.labels, self.version, self.training_texts = info.labels, info.version, info.training_texts
        self._source, self._marking, self._classify = spec.source, Marking(spec.markers), classify
        self._lock = threading.Lock()

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return self._probabilities(self._input(instance) for instance in instances)

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        hidden = "" if remove else self._unknown
        versions = ([w if kept else hidden for w, kept in zip(instance.words, row, strict=True)] for row in keep)
        return self._probabilities(self._input(instance, words) for words in versions)

    def unread(self, instance: Instance) -> frozenset[int]:
        return frozenset()

    def _call(self, texts: list[str]) -> np.ndarray:
        # A user's function may not be safe to call from several threads.
        with self._lock:
            return np.asarray(self._classify(texts), dtype=float)

    def _input(self, instance: Instance, words: list[str] | None = None) -> Any:
        return self._with_query(instance, self._marking.apply(instance, words).text)

    def _with_query(self, instance: Instance, text: str) -> str:
        return f"{instance.query}\n\n{text}" if instance.query else text

    def _probabilities(self, texts: Iterable[str]) -> np.ndarray:
        texts = iter(texts)
        found: list[np.ndarray] = [np.empty((0, len(self.labels)))]
        while batch := list(islice(texts, _TEXTS_AT_ONCE)):
            with blaming(self._source, failure="failed on a list of texts", remedy=_REMEDY):
                rows = self._call(batch)
            if rows.shape != (len(batch), len(self.labels)):
                cause = f"gave shape {rows.shape} for {len(batch)} texts and {len(self.labels)} labels."
                raise InputError(f"{cause} Return a row for each text.", path=self._source)
            if not ((rows >= 0).all() and np.allclose(rows.sum(axis=1), 1, atol=0.01)):
                cause = "gave scores that are not probabilities. Make each row sum to 1, with softmax if need be."
                raise InputError(cause, path=self._source)
            found.append(rows)
        return np.concatenate(found)

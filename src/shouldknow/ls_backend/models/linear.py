"""The linear model, and its file of weights. Neither needs torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.learning.linear import LinearClassifier
from shouldknow.analysis.learning.terms import VERSION
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.card import REMEDY, WEIGHTS

_ARRAYS = ("keys", "scales", "weights", "intercepts")


def save_linear(classifier: LinearClassifier, folder: Path) -> None:
    """Write the classifier's weights into `folder`, with the version of the terms that they belong to."""
    arrays = {name: np.ascontiguousarray(getattr(classifier, name)) for name in _ARRAYS}
    save_file(arrays | {"version": np.array([VERSION])}, folder / WEIGHTS)


class LinearModel:
    def __init__(self, info: ModelInfo, folder: Path) -> None:
        self.labels, self.version, self.training_texts = info.labels, info.version, info.training_texts
        arrays = load_file(folder / WEIGHTS)
        if "version" in arrays and arrays["version"].tolist() != [VERSION]:
            raise InputError("was written by another version of shouldknow. Train the model again.", path=folder)
        terms, labels = len(arrays.get("keys", ())), len(info.labels)
        if [np.shape(arrays.get(name, 0)) for name in _ARRAYS] != [(terms,), (terms,), (terms, labels), (labels,)]:
            raise InputError(f"{WEIGHTS} does not fit the card. {REMEDY}", path=folder)
        keys, scales, weights, intercepts = (arrays[name] for name in _ARRAYS)
        self._classifier = LinearClassifier(info.labels, keys, scales, weights, intercepts)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return self._classifier.predict(instances)

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        return self._classifier.predict_masked(instance, keep, remove=remove)

    def unread(self, instance: Instance) -> frozenset[int]:
        return frozenset()

    def contributions(self, instances: Sequence[Instance], labels: Sequence[int]) -> Iterator[np.ndarray]:
        return map(self._classifier.contributions, instances, labels)

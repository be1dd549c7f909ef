"""How many of the most similar labelled items have the predicted label."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.risk.features.base import Example, FeatureValues
from shouldknow.analysis.risk.features.encoding import place
from shouldknow.analysis.risk.records import Prediction

_NEIGHBOURS = 10
_ROWS_AT_ONCE = 1000


class Neighbours:
    name = "nearest labelled items"

    def __init__(self, examples: Sequence[Example], embed: Embed) -> None:
        self._examples, self._embed = examples, embed
        self._labels = np.array([label for _, label in self._examples])
        self._numbers = {instance.group_key: n for n, (instance, _) in enumerate(self._examples)}
        self._groups = np.array([self._numbers[instance.group_key] for instance, _ in self._examples])

    @cached_property
    def _rows(self) -> np.ndarray:
        return place([instance for instance, _ in self._examples], self._embed)

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        count, agreeing = min(_NEIGHBOURS, len(self._examples)), []
        for start in range(0, len(predictions), _ROWS_AT_ONCE):
            part = predictions[start : start + _ROWS_AT_ONCE]
            cosines = place([p.instance for p in part], self._embed) @ self._rows.T
            cosines[
                np.array([self._numbers.get(p.instance.group_key, -1) for p in part])[:, None] == self._groups
            ] = -np.inf
            nearest = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
            same = self._labels[nearest] == np.array([p.label for p in part])[:, None]
            agreeing += (same & np.isfinite(np.take_along_axis(cosines, nearest, axis=1))).sum(axis=1).tolist()
        remarks = [
            f"{count - n} of the {count} most similar labelled items have another label" if 2 * n < count else ""
            for n in agreeing
        ]
        return FeatureValues(np.array(agreeing, float)[:, None] / count, remarks)

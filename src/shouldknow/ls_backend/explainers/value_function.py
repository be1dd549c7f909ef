"""The function that masking explainers study: from which units are shown, to the prediction's log-odds."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import Unit
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Masker, SupportsAcceleration

_MASKS_AT_ONCE = 512


def masker_for(
    model: Model, instance: Instance, probabilities: np.ndarray, *, tuned: bool, least_bits: int = 8
) -> Masker:
    """Return the function that runs an instance's masks, on a faster copy if `tuned` and one agrees."""
    if tuned and isinstance(model, SupportsAcceleration):
        return model.masker(instance, probabilities, least_bits=least_bits)
    return Masker(partial(model.predict_masked, instance))


class ValueFunction:
    """Words outside `units` are always shown. No mask is run twice."""

    def __init__(self, masker: Masker, label: int, units: Sequence[Unit], words: int) -> None:
        self._masker, self._label = masker, label
        self.size = len(units)
        self._unit_of = np.full(words, self.size)
        for number, unit in enumerate(units):
            self._unit_of[list(unit)] = number
        self._known: dict[bytes, float] = {}

    @property
    def calls(self) -> int:
        return len(self._known)

    def __call__(self, shown: np.ndarray) -> np.ndarray:
        """Return the score for each row of `shown`, which has a column for each unit."""
        shown = np.asarray(shown, bool)
        keys = [row.tobytes() for row in shown]
        new = list({key: n for n, key in enumerate(keys) if key not in self._known}.values())
        for start in range(0, len(new), _MASKS_AT_ONCE):
            rows = new[start : start + _MASKS_AT_ONCE]
            keep = np.pad(shown[rows], ((0, 0), (0, 1)), constant_values=True)[:, self._unit_of]
            scores = log_odds(self._masker.predict(keep), self._label)
            self._known.update(zip((keys[n] for n in rows), scores.tolist(), strict=True))
        return np.array([self._known[key] for key in keys])

    def drops(self, units: np.ndarray | None = None) -> np.ndarray:
        """Return how far the score falls when each of these units alone is hidden, by default each of all."""
        every = np.arange(self.size)
        scores = self(every != np.append(every if units is None else units, -1)[:, None])
        return scores[-1] - scores[:-1]

    def to_words(self, values: np.ndarray) -> np.ndarray:
        """Return each word's unit's value, so that the words of an entity tie."""
        return np.append(values, 0)[self._unit_of]

"""The shapes in which a model or an embedder comes into the analysis."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from shouldknow.analysis.core.records import Instance

Embed = Callable[[Sequence[str]], np.ndarray]
"""From texts to one row each, of length 1, so that a product of two rows is their cosine."""


class Classifier(Protocol):
    labels: tuple[str, ...]

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        """Return probabilities, one row for each instance and one column for each label.

        A model behind an endpoint may leave a row unanswered: see `answers`.
        """

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        """Return probabilities for each row of `keep`, which is False for the words to hide.

        A hidden word becomes the unknown token or, with `remove`, disappears. Markers always stay.
        """

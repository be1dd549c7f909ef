"""What every model offers, and what some offer on top."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from shouldknow.analysis.records import Instance


@dataclass(frozen=True)
class ModelInfo:
    version: str
    """A fingerprint of the model's content and of the settings that change its answers."""
    labels: tuple[str, ...]


class Model(Protocol):
    labels: tuple[str, ...]
    version: str

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        """Probabilities, one row for each instance and one column for each label."""

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        """Probabilities for each row of `keep`, which is False for the words to hide.

        A hidden word becomes the unknown token or, with `remove`, disappears. Markers always stay.
        """

    def unread(self, instance: Instance) -> frozenset[int]:
        """The words that play no part in the prediction because the model never sees them."""


@dataclass(frozen=True)
class EmbeddedWindow:
    """A stretch of text as the vectors that a network reads. Tensors are (1, pieces, dimensions)."""

    embeddings: Any
    baseline: Any
    """The same, with the unknown token for every piece of a word."""
    logits: Callable[[Any], Any]
    """From a batch of such tensors to this window's term in the sum that is the model's logits."""
    to_words: Callable[[np.ndarray], np.ndarray]
    """Sums one value for each piece into one for each word of the instance."""


@runtime_checkable
class Differentiable(Protocol):
    def embed(self, instance: Instance) -> Iterator[EmbeddedWindow]: ...


@runtime_checkable
class Attending(Protocol):
    def attention(self, instance: Instance) -> np.ndarray:
        """How much the classifier attends to each word."""

"""What every model offers, and what some offer on top."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance

T = TypeVar("T")
R = TypeVar("R")
LEAST_SELECTED = 1e-6
"""The least weight of a selected word, so that rounding never makes it look unselected."""


@dataclass(frozen=True)
class ModelInfo:
    version: str
    """A fingerprint of the model's content and of the settings that change its answers."""
    labels: tuple[str, ...]
    training_texts: TrainingTexts = field(default_factory=TrainingTexts, repr=False)


class Model(Classifier, Protocol):
    version: str

    def unread(self, instance: Instance) -> frozenset[int]:
        """Return the words that play no part in the prediction because the model never sees them."""


@dataclass(frozen=True)
class Masker:
    """`predict_masked` for one instance, perhaps on a faster copy of the model."""

    predict: Callable[[np.ndarray], np.ndarray]
    bits: int = 32


@runtime_checkable
class SupportsAcceleration(Protocol):
    shares_cores: bool
    """Several threads may call the model at once, and gain by it."""

    def masker(self, instance: Instance, probabilities: np.ndarray, *, least_bits: int = 8) -> Masker:
        """Return the fastest copy that comes close to `probabilities`, the original's answer for `instance`."""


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
    stop: int
    """The position after its last word."""


@runtime_checkable
class Differentiable(Protocol):
    def embed(self, instance: Instance, *, bits: int = 32) -> Iterator[EmbeddedWindow]:
        """Yield each window as vectors. `bits` may be those of the instance's `Masker`, to differentiate that copy."""


@runtime_checkable
class SupportsAttention(Protocol):
    def attention(self, instance: Instance) -> np.ndarray:
        """Return how much the classifier attends to each word."""


@runtime_checkable
class Additive(Protocol):
    def contributions(self, instances: Sequence[Instance], labels: Sequence[int]) -> Iterator[np.ndarray]:
        """Yield, for each instance, what each word adds to its label's logit, over those of the other labels."""


@runtime_checkable
class SupportsRationale(Protocol):
    def selection(self, instance: Instance) -> np.ndarray:
        """Return the selector's confidence, above 0, in each word that the classifier is given, and 0 for the rest."""


@dataclass(frozen=True)
class QuotedAnswer:
    probabilities: np.ndarray
    evidence: frozenset[int]
    """The words that the quotes were found on."""
    quotes: int
    unmatched: int
    """The quotes that are not in the text."""


@runtime_checkable
class SupportsQuotes(Protocol):
    """A model behind an endpoint, which says what its answer rests on."""

    labels: tuple[str, ...]

    def answer(self, instance: Instance) -> QuotedAnswer:
        """Return the prediction with the evidence that the model claims. Raises `NoPredictionError`."""

    def knows(self, instance: Instance) -> bool:
        """Return whether the answer is cached, and so costs no call."""

    def announce(self, calls: int | None, *, probing: bool = False) -> None:
        """Log that up to so many calls are coming, or with None one for each changed text, and any for findings."""

    def concurrently(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `map`'s results in order, with several calls under way."""


def reads_in_windows(model: Model) -> bool:
    """Return whether a mask costs the model only the part of a long text that it changes."""
    return getattr(model, "reads_in_windows", False)


def prediction_for(model: Model, instance: Instance) -> np.ndarray:
    """Return one instance's probabilities, or raise `NoPredictionError` with the reason that there are none."""
    if is_metered(model) and isinstance(model, SupportsQuotes):
        return model.answer(instance).probabilities
    return model.predict([instance])[0]


def announce_predictions(model: object, instances: Iterable[Instance]) -> None:
    """Log the calls that predicting `instances` will take, if the model is behind an endpoint."""
    if isinstance(model, SupportsQuotes):
        model.announce(sum(not model.knows(instance) for instance in instances))

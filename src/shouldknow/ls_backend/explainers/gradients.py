"""Explainers that differentiate the prediction once, on Captum."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Differentiable, EmbeddedWindow
from shouldknow.ls_backend.progress import reached

Margin = Callable[[Any], Any]


def contrast(probabilities: np.ndarray) -> np.ndarray:
    """Return coefficients that turn logits into the predicted class's margin over its rivals.

    At the input, the margin has the gradient of the log-odds. Being linear, it also adds up over windows.
    """
    label = probabilities.argmax()
    rivals = np.maximum(probabilities, np.finfo(float).tiny)
    rivals[label] = 0
    return np.eye(len(rivals))[label] - rivals / rivals.sum()


def margin_of(window: EmbeddedWindow, probabilities: np.ndarray) -> Margin:
    """Return a function from a window's embeddings to the predicted class's margin."""
    coefficients = window.embeddings.new_tensor(contrast(probabilities))
    return lambda embeddings: window.logits(embeddings) @ coefficients


def windows_of(model: Differentiable, instance: Instance, *, bits: int = 32) -> Iterator[EmbeddedWindow]:
    """Yield the instance's windows, and move the progress bar after each."""
    for window in model.embed(instance, bits=bits):
        yield window
        reached(instance, window.stop / len(instance.words))


class _OneGradient(Explainer):
    needs = Differentiable

    @abstractmethod
    def weigh(self, margin: Margin, embeddings: Any) -> Any:
        """Return a weight for each piece."""

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        weights = np.zeros(len(instance.words))
        for window in windows_of(cast(Differentiable, model), instance):
            pieces = self.weigh(margin_of(window, probabilities), window.embeddings.detach().requires_grad_())
            weights += window.to_words(pieces[0].detach().cpu().numpy())
        return Attribution(weights)


class Gradient(_OneGradient):
    """The length of the gradient: how much a word matters, but not whether for or against."""

    name = "gradient"

    def weigh(self, margin: Margin, embeddings: Any) -> Any:
        from captum.attr import Saliency

        return Saliency(margin).attribute(embeddings).norm(dim=2)


class GradientTimesInput(_OneGradient):
    name = "gradient-x-input"

    def weigh(self, margin: Margin, embeddings: Any) -> Any:
        from captum.attr import InputXGradient

        return InputXGradient(margin).attribute(embeddings).sum(dim=2)

"""A neural model that also shows its gradients and its attention."""

import logging
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial

import numpy as np
import torch

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import EmbeddedWindow, ModelInfo
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import Batch, Layered, Network
from shouldknow.ls_backend.models.neural.pieces import Row

_PROBES = (
    Instance.from_words("a", ["Yes"]),
    Instance.from_words("b", ["A", "short", "text", "to", "try", "it", "on", "."]),
)
log = logging.getLogger(__name__)


class DifferentiableModel(NeuralModel):
    def embed(self, instance: Instance, *, bits: int = 32) -> Iterator[EmbeddedWindow]:
        windows = self.windows(instance)
        for window in windows:
            ids = np.stack([window.ids, np.where(window.of_words, self.network.unknown, window.ids)])
            embeddings, baseline = self.network.embed(torch.from_numpy(ids).to(self.network.device)).split(1)
            logits = partial(self._share, window.row(), len(windows), bits)
            to_words = partial(window.to_words, words=len(instance.words))
            yield EmbeddedWindow(embeddings, baseline, logits, to_words, window.span.stop)

    def _share(self, row: Row, windows: int, bits: int, embeddings: torch.Tensor) -> torch.Tensor:
        if self.network.padding is None and len(embeddings) > 1:
            return torch.cat([self._share(row, windows, bits, one) for one in embeddings.split(1)])
        network, batch = self.network, self.network.batch([row] * len(embeddings))
        if bits == 8 and isinstance(network, Layered):
            return network.leave(self._quantised(network.enter(batch, embeddings), batch.anchors)) / windows
        # cuDNN will not differentiate an LSTM that is in evaluation mode.
        with torch.backends.cudnn.flags(enabled=False) if embeddings.is_cuda else nullcontext():
            return network(batch, embeddings) / windows

    @cached_property
    def _quantised(self) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
        from shouldknow.ls_backend.models.neural.accelerated.compiled_gradients import DifferentiableStack

        stack = self.network.stack()
        assert stack is not None
        return DifferentiableStack(stack)


class InspectableModel(DifferentiableModel):
    @torch.inference_mode()
    def attention(self, instance: Instance) -> np.ndarray:
        paid = []
        for window in self.windows(instance):
            pieces = self.network.attend(self.network.batch([window.row()]))[0]
            paid.append(window.to_words(pieces.cpu().numpy(), len(instance.words)))
        return np.mean(paid, axis=0)


def most_inspectable(info: ModelInfo, network: Network) -> NeuralModel:
    """Return someone else's network as a model, with its gradients and attention where a trial shows them sound."""
    model = InspectableModel(info, network)
    model.predict(_PROBES)
    rows = [model.windows(instance)[0].row() for instance in _PROBES]
    if not _holds(_same_from_embeddings, network, rows):
        log.info("This model cannot be run from its embeddings, so only explainers that hide words work on it.")
        return NeuralModel(info, network)
    return model if _holds(_attends_to_each_piece, network, rows) else DifferentiableModel(info, network)


def _holds(trial: Callable[[Network, Batch], bool], network: Network, rows: list[Row]) -> bool:
    try:
        return all(trial(network, network.batch([row])) for row in rows)
    except Exception:
        # Each architecture fails in a way of its own.
        return False


@torch.enable_grad()
def _same_from_embeddings(network: Network, batch: Batch) -> bool:
    """Longformer and BART need the ids. A decoder that ends on its padding token would decide elsewhere."""
    embeddings = network.embed(batch.ids).requires_grad_()
    logits = network(batch, embeddings)
    (slope,) = torch.autograd.grad(logits[0, 0], embeddings)
    return bool(slope.isfinite().all()) and torch.allclose(logits, network(batch), atol=1e-4)


def _attends_to_each_piece(network: Network, batch: Batch) -> bool:
    return network.attend(batch).shape == batch.ids.shape

"""A neural model that also shows its gradients and its attention."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial

import numpy as np
import torch

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import EmbeddedWindow
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import Layered
from shouldknow.ls_backend.models.neural.pieces import Row


class InspectableModel(NeuralModel):
    def embed(self, instance: Instance, *, bits: int = 32) -> Iterator[EmbeddedWindow]:
        windows = self.windows(instance)
        for window in windows:
            ids = np.stack([window.ids, np.where(window.of_words, self.network.unknown, window.ids)])
            embeddings, baseline = self.network.embed(torch.from_numpy(ids).to(self.network.device)).split(1)
            logits = partial(self._share, window.row(), len(windows), bits)
            yield EmbeddedWindow(embeddings, baseline, logits, partial(window.to_words, words=len(instance.words)))

    @torch.inference_mode()
    def attention(self, instance: Instance) -> np.ndarray:
        paid = []
        for window in self.windows(instance):
            pieces = self.network.attend(self.network.batch([window.row()]))[0]
            paid.append(window.to_words(pieces.cpu().numpy(), len(instance.words)))
        return np.mean(paid, axis=0)

    def _share(self, row: Row, windows: int, bits: int, embeddings: torch.Tensor) -> torch.Tensor:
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

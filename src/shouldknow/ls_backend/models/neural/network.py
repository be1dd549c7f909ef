"""What `NeuralModel` and the trainer ask of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.neural.layers import EncoderLayers
from shouldknow.ls_backend.models.neural.pieces import Pieces, Row


def best_device() -> torch.device:
    """Return the GPU if there is one, and otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Batch:
    ids: torch.Tensor
    segments: torch.Tensor
    present: torch.Tensor
    """0 where a row is padded."""
    anchors: torch.Tensor

    @classmethod
    def of(cls, rows: Sequence[Row], device: torch.device, *, padding: int) -> "Batch":
        ids, segments, present = np.zeros((3, len(rows), max(len(row.ids) for row in rows)), np.int64)
        ids += padding
        for n, row in enumerate(rows):
            length = len(row.ids)
            ids[n, :length], segments[n, :length], present[n, :length] = row.ids, row.segments, 1
        anchors = np.stack([row.anchors for row in rows])
        return cls(*(torch.from_numpy(array).to(device) for array in (ids, segments, present, anchors)))


class Network(torch.nn.Module):
    unknown: int
    """The id that stands for a hidden word."""
    padding: int | None = 0
    """None for a network that takes one row at a time."""
    ignores_padding = True
    """Padding on the right is known to change nothing. XLNet, for one, decides at the last position."""

    def split(self, instance: Instance) -> list[Pieces]:
        """Return the windows in which the network reads `instance`."""
        raise NotImplementedError

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def forward(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        """Logits. `embeddings` stand in for `embed(batch.ids)`."""
        raise NotImplementedError

    def attend(self, batch: Batch) -> torch.Tensor:
        """Return the attention that the classifier pays to each piece."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """Write all that rebuilds the network, except the weights that go into a file of our own."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def batch(self, rows: Sequence[Row]) -> Batch:
        return Batch.of(rows, self.device, padding=self.padding or 0)


class Layered(Network):
    """A network whose middle may be a stack that we can run faster: `forward` is `enter`, stack, `leave`."""

    @property
    def body(self) -> Any:
        """The pretrained transformer, without the classifier on top."""
        raise NotImplementedError

    def stack(self) -> EncoderLayers | None:
        raise NotImplementedError

    def enter(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        raise NotImplementedError

    def leave(self, states: torch.Tensor) -> torch.Tensor:
        """Return logits from the last states at the two anchors."""
        raise NotImplementedError

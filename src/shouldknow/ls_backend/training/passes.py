"""The forward passes of training. That for BERT and its close kin is cheaper, and without dropout gives the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn.functional import gelu, pad

from shouldknow.ls_backend.models.neural.classifier_network import ClassifierNetwork
from shouldknow.ls_backend.models.neural.layers import layers_of
from shouldknow.ls_backend.models.neural.network import Batch, Layered, Network
from shouldknow.ls_backend.models.neural.pa_lstm import PositionAwareLstm
from shouldknow.ls_backend.models.neural.pieces import Row

_SPARE = 2**16
_LENGTH_STEP, _PIECES_STEP = 8, 32
"""Sizes are rounded up to these, as torch compiles and keeps a kernel for every new shape of product."""


class Inside(NamedTuple):
    states: torch.Tensor
    """What enters the last layer, as (rows, pieces, width)."""
    attention: torch.Tensor
    """How that layer pools them for the classifier, as (rows, heads, pieces)."""


def open_pass(network: Network) -> "_QuickPass | _LstmPass | None":
    """Return a pass that gives the logits and the network's `Inside`, if there is one for this network."""
    if isinstance(network, Layered) and (layers := layers_of(network.body)):
        return _QuickPass(network, layers)
    return _LstmPass(network) if isinstance(network, PositionAwareLstm) else None


def plain_pass(network: Network, rows: Sequence[Row]) -> torch.Tensor:
    """Return the network's logits. Someone else's classifier gets no padding, unless it is known to ignore it."""
    if isinstance(network, ClassifierNetwork) and not network.ignores_padding:
        return torch.cat([network(network.batch([row])) for row in rows])
    return network(network.batch(rows))


class _LstmPass:
    def __init__(self, network: PositionAwareLstm) -> None:
        self._network, self.width = network, network.head.in_features

    def __call__(self, batch: Batch) -> tuple[torch.Tensor, Inside]:
        states, attention = self._network.read(batch, None)
        return self._network.head((attention[:, None] @ states)[:, 0]), Inside(states, attention[:, None])


class _Dropout:
    """Takes each mask from a random place in one long row of noise: drawing it afresh costs a tenth of a step."""

    def __init__(self, share: float) -> None:
        self._share, self._noise = share, torch.empty(0)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        size = values.numel()
        if len(self._noise) < size + _SPARE:
            kept = torch.rand(2 * size + _SPARE, device=values.device) >= self._share
            self._noise = (kept / (1 - self._share)).to(values.dtype)
        start = int(torch.randint(len(self._noise) - size, ()))
        return values * self._noise[start : start + size].view(values.shape)


class _QuickPass:
    """Padding takes part only in attention, and the last layer runs only at the anchors."""

    def __init__(self, network: Layered, layers: list[list[Any]]) -> None:
        self._network, self._layers = network, layers
        config = network.body.config
        self._heads, self.width = config.num_attention_heads, config.hidden_size
        self._dropout = _Dropout(getattr(config, "hidden_dropout_prob", 0.1))

    def __call__(self, batch: Batch) -> tuple[torch.Tensor, Inside]:
        spare = -batch.ids.shape[1] % _LENGTH_STEP
        real = pad(batch.present, (0, spare))
        rows, length = real.shape
        drop = self._dropout if self._network.training else torch.nn.Identity()
        present = real.flatten().nonzero()[:, 0]
        present = pad(present, (0, -len(present) % _PIECES_STEP))
        # Where each place of the padded batch lies among the real pieces. Padding repeats a piece, and is masked.
        packed = real.flatten().cumsum(0) - 1
        states = pad(self._network.enter(batch), (0, 0, 0, spare)).flatten(0, 1).index_select(0, present)
        absent = (1 - real[:, None, None]) * -1e4

        def by_head(values: torch.Tensor) -> torch.Tensor:
            return values.view(rows, -1, self._heads, values.shape[1] // self._heads).transpose(1, 2)

        for layer in self._layers:
            query, key, value, mix, attention_norm, widen, narrow, output_norm = layer
            last = layer is self._layers[-1]
            inputs = states.to(_working_type(states))
            keys, values = (by_head(part(inputs).index_select(0, packed)) for part in (key, value))
            if last:
                entering = states.index_select(0, packed).view(rows, length, -1)
                states = states.index_select(0, packed.view(rows, length).gather(1, batch.anchors).flatten())
            queries = by_head(query(states) if last else query(inputs).index_select(0, packed))
            scores = queries * keys.shape[3] ** -0.5 @ keys.transpose(2, 3)
            attention = (scores + absent.to(scores.dtype)).softmax(dim=3)
            mixed = (drop(attention) @ values).transpose(1, 2).flatten(2)
            mixed = mixed.flatten(0, 1) if last else mixed.flatten(0, 1).index_select(0, present)
            states = attention_norm(states + drop(mix(mixed)))
            states = output_norm(states + drop(narrow(gelu(widen(states)))))
        return self._network.leave(states.view(rows, 2, -1)), Inside(entering, attention[:, :, 0])


def _working_type(states: torch.Tensor) -> torch.dtype:
    device = states.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else states.dtype

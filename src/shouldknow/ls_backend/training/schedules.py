"""Which of a network's parameters learn, how fast, and for how long."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
from shouldknow.ls_backend.models.neural.network import Layered, Network
from shouldknow.ls_backend.training.batches import Examples
from shouldknow.ls_backend.training.options import TrainingOptions

_NARROW = 384
_FASTER = 5
"""How much faster a new parameter learns than a pretrained one."""


@dataclass(frozen=True)
class Schedule:
    groups: list[dict[str, Any]]
    """The parameters that learn, with their rates, as torch's optimisers take them."""
    steps: int


def _learning_rate(network: Network, options: TrainingOptions) -> float:
    """Return the rate that was asked for, or one that suits the network."""
    if options.learning_rate or not isinstance(network, Layered):
        return options.learning_rate or 3e-3
    # Wide encoders are unstable at a rate that a narrow one needs: this gives BERT-base 0.00004.
    return 1.5e-4 * min(1, _NARROW / network.body.config.get_text_config().hidden_size) ** 2


def schedule_for(
    network: Network, examples: Examples, options: TrainingOptions, *, extra: Iterable[torch.Tensor] = ()
) -> Schedule:
    """Return the schedule. `extra` are new parameters outside the network."""
    rate = _learning_rate(network, options)
    if isinstance(network, Layered):
        # An epoch of excerpts has several steps where one of whole texts has one.
        epochs, fewest = (2, 50) if examples.in_excerpts else (6, 100)
        groups = _encoder_groups(network, rate, extra)
    else:
        epochs, fewest = 20, 100
        groups = [{"params": [parameter for parameter in network.parameters() if parameter.requires_grad], "lr": rate}]
    steps = (options.epochs or max(epochs, math.ceil(fewest / examples.steps))) * examples.steps
    return Schedule(groups, min(steps, options.max_steps or steps))


def _encoder_groups(network: Layered, rate: float, extra: Iterable[torch.Tensor]) -> list[dict[str, Any]]:
    pretrained = set(network.body.parameters())
    # The table of pieces is half of a small encoder, and a few thousand sentences would barely move it.
    table = network.body.get_input_embeddings().weight
    head = [parameter for parameter in network.parameters() if parameter not in pretrained]
    return [
        {"params": [parameter for parameter in network.body.parameters() if parameter is not table], "lr": rate},
        {"params": head, "lr": rate * (_FASTER if isinstance(network, MarkerNetwork) else 1)},
        {"params": list(extra), "lr": rate * _FASTER},
    ]

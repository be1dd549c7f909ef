"""Rationale supervision: a loss that moves a network's evidence onto the words that people marked."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pieces import Pieces
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.quick_pass import Forward

_WORTH = 0.5
"""The log-odds that a marked word should at least add."""
_MOST_WORTH = 6.0
"""The same for all the marked words of a window together, so that a long rationale does not demand certainty."""
_UNMARKED_DOUBT = 0.2
"""The weight of an unmarked word where people did not mark all the evidence."""
_ROWS_PER_RATIONALE = 4


@dataclass(frozen=True)
class _Case:
    window: Pieces
    label: int
    marked: np.ndarray
    unmarked: np.ndarray
    """Each has a row for each such word outside the entities, with that word's share of each piece."""


class Supervision:
    """Each step takes a few rationales, and weighs their words as integrated gradients do, at one random point.

    The mean over such points is the word's true share of the log-odds, so the network cannot satisfy the loss
    with gradients that have no effect on its answers.
    """

    def __init__(
        self,
        instances: Sequence[Instance],
        rationales: Mapping[str, Set[int]],
        network: Network,
        labels: Sequence[str],
        options: TrainingOptions,
    ) -> None:
        self._network, self._options = network, options
        self._random = np.random.default_rng([options.seed, 1])
        self._cases = [
            case
            for instance in instances
            if instance.label != options.negative_label and rationales.get(instance.id)
            for case in _cases(instance, rationales[instance.id], network, labels.index(instance.label))
        ]
        self._batches = self._draw(math.ceil(options.batch_size / _ROWS_PER_RATIONALE))

    def __bool__(self) -> bool:
        return bool(self._cases and self._options.rationale_weight)

    def _draw(self, size: int) -> Iterator[list[_Case]]:
        while True:
            order = self._random.permutation(len(self._cases))
            for batch in np.array_split(order, math.ceil(len(order) / size)):
                yield [self._cases[number] for number in batch]

    def loss(self, forward: Forward) -> torch.Tensor:
        cases = next(self._batches)
        losses = []
        for case, pieces in zip(cases, self._evidence(forward, cases), strict=True):
            marked, unmarked = (
                pieces.new_tensor(words) @ pieces[: len(case.window)] for words in (case.marked, case.unmarked)
            )
            lacking = (min(_WORTH, _MOST_WORTH / len(marked)) - marked).relu()
            stray = _size(unmarked) * (1 if self._options.exhaustive else _UNMARKED_DOUBT)
            losses.append((_size(lacking) + stray) / math.sqrt(len(marked) * (len(marked) + len(unmarked))))
        return self._options.rationale_weight * torch.stack(losses).mean()

    def _evidence(self, forward: Forward, cases: list[_Case]) -> torch.Tensor:
        """Return what each piece adds to the log-odds of the true label, as a function of the network's weights."""
        network = self._network
        batch = network.batch([case.window.row() for case in cases])
        hidden = batch.ids.clone()
        for row, case in zip(hidden, cases, strict=True):
            row[np.flatnonzero(case.window.of_words)] = network.unknown
        with torch.no_grad():
            baseline = network.embed(hidden)
            path = network.embed(batch.ids) - baseline
        point = (baseline + path * path.new_tensor(self._random.random((len(cases), 1, 1)))).requires_grad_()
        # cuDNN's LSTM has no second derivative.
        with torch.backends.cudnn.flags(enabled=False):
            logits = forward(batch, point).float()
        true = torch.nn.functional.one_hot(batch.ids.new_tensor([case.label for case in cases]), logits.shape[1]) > 0
        odds = logits[true] - logits.masked_fill(true, -1e4).logsumexp(dim=1)
        (slope,) = torch.autograd.grad(odds.sum(), point, create_graph=True)
        return (slope.float() * path).sum(dim=2)


def _size(errors: torch.Tensor) -> torch.Tensor:
    return smooth_l1_loss(errors, torch.zeros_like(errors), reduction="sum", beta=_WORTH / 2)


def _cases(instance: Instance, rationale: Set[int], network: Network, label: int) -> Iterator[_Case]:
    for window in network.split(instance):
        words = np.array(
            [p for p in np.flatnonzero(window.covers(len(instance.words))) if p not in instance.entity_words]
        )
        marked = np.isin(words, list(rationale))
        if marked.any():
            owns = (window.first <= words[:, None]) & (words[:, None] < window.stop)
            shares = (owns / np.maximum(window.stop - window.first, 1)).astype(np.float32)
            yield _Case(window, label, shares[marked], shares[~marked])

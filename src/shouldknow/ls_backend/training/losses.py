"""The loss of one step: on the labels, and on the marked words."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn.functional import cross_entropy, softplus

from shouldknow.ls_backend.models.neural.lei import LeiNetwork
from shouldknow.ls_backend.models.neural.network import Layered, Network
from shouldknow.ls_backend.training.batches import Example
from shouldknow.ls_backend.training.passes import Inside, open_pass, plain_pass

_CONTIGUITY = 0.5
"""What it costs Lei's selector to treat neighbours differently."""
_POOLING = 0.3
"""The weight of the loss on attention, beside 1 for that of the head which predicts the marks."""


class Loss:
    """`shares` say how much of each label an epoch holds. The loss allows for that, so the logits fit the data."""

    def __init__(
        self, network: Network, labels: Sequence[str], shares: Mapping[str | None, float], *, marks_weight: float
    ) -> None:
        self._network, self._labels, self._marks_weight = network, labels, marks_weight
        self._shift = torch.tensor(
            [shares.get(label, min(shares.values())) for label in labels], device=network.device
        ).log()
        self._open = open_pass(network)
        self._bfloat16 = isinstance(network, Layered) and _has_bfloat16(network.device)
        self.marks_head: torch.nn.Module | None = None
        """Says of each piece for which label it was marked, if any. It only shapes the network, and is not saved."""
        if self._open and marks_weight:
            self.marks_head = torch.nn.Linear(self._open.width, len(labels) + 1, device=network.device)

    def __call__(self, examples: Sequence[Example]) -> torch.Tensor:
        network, rows = self._network, [window.row() for _, window in examples]
        if isinstance(network, LeiNetwork):
            logits, scores, free = network.judge(network.batch(rows))
            steps = scores.sigmoid().diff(dim=1).abs()[free[:, 1:] & free[:, :-1]]
            marked, unmarked = (side & free for side in _marks(examples, scores))
            on_marks = _mean(softplus(-scores[marked])) + _mean(softplus(scores[unmarked]))
            return self._on_labels(logits, examples) + _CONTIGUITY * _mean(steps) + self._marks_weight * on_marks
        with torch.autocast(network.device.type, torch.bfloat16, self._bfloat16):
            if self._open is None:
                return self._on_labels(plain_pass(network, rows), examples)
            logits, inside = self._open(network.batch(rows))
            return self._on_labels(logits, examples) + self._marks_weight * self._on_marks(inside, examples)

    def _targets(self, examples: Sequence[Example]) -> torch.Tensor:
        """Return a row of probabilities for each example. That of one without a label is uniform."""
        labels = [item.instance.label for item, _ in examples]
        rows = self._shift.new_tensor([[own in (label, None) for label in self._labels] for own in labels])
        return rows / rows.sum(dim=1, keepdim=True)

    def _on_labels(self, logits: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        labelled = self._shift.new_tensor([[item.instance.label is not None] for item, _ in examples])
        shifted = logits.float() + self._shift * labelled
        losses = cross_entropy(shifted, self._targets(examples), label_smoothing=0.02, reduction="none")
        return (losses * losses.new_tensor([item.weight for item, _ in examples])).mean()

    def _on_marks(self, inside: Inside, examples: Sequence[Example]) -> torch.Tensor | float:
        """Return the loss of the head, and that of half the last layer's heads for attending to unmarked words."""
        if self.marks_head is None:
            return 0.0
        marked, unmarked = _marks(examples, inside.states)
        wanted = torch.where(marked, self._targets(examples).argmax(dim=1)[:, None], len(self._labels))
        losses = cross_entropy(self.marks_head(inside.states).float().transpose(1, 2), wanted, reduction="none")
        guided = inside.attention[:, : max(inside.attention.shape[1] // 2, 1)].float().mean(dim=1)
        paid = (guided * marked).sum(dim=1)[marked.any(dim=1)]
        return (_mean(losses[marked]) + _mean(losses[unmarked])) / 2 - _POOLING * _mean((paid + 1e-4).log())


def _marks(examples: Sequence[Example], like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the pieces that people marked, and those that they passed over. Entities are neither."""
    marked, unmarked = np.zeros((2, *like.shape[:2]), bool)
    for row, (item, window) in enumerate(examples):
        if item.rationale or item.instance.label is None:
            for side, positions in ((marked, item.rationale), (unmarked, item.unmarked)):
                side[row, : len(window)] = window.of_words & np.isin(window.first, list(positions))
    return torch.from_numpy(marked).to(like.device), torch.from_numpy(unmarked).to(like.device)


def _mean(values: torch.Tensor) -> torch.Tensor:
    return values.sum() / max(len(values), 1)


def _has_bfloat16(device: torch.device) -> bool:
    """Return whether the hardware has bfloat16. It halves training time, but is slow when emulated."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()

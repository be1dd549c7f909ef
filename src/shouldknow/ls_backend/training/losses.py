"""The loss of one step: on the labels, and on the rationales."""

from collections.abc import Callable

import torch

from shouldknow.ls_backend.models.neural.lei import LeiNetwork
from shouldknow.ls_backend.models.neural.network import Layered, Network
from shouldknow.ls_backend.models.neural.pieces import Row
from shouldknow.ls_backend.training.batches import Example
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.quick_pass import training_pass
from shouldknow.ls_backend.training.supervision import Supervision

Loss = Callable[[list[Row], list[Example]], torch.Tensor]

_CONTIGUITY = 0.5
"""What it costs Lei's selector to treat neighbours differently."""


def loss_for(
    network: Network, lessons: TrainingSet, labels: tuple[str, ...], options: TrainingOptions, *, negative_share: float
) -> Loss:
    """Return the loss of one training step."""
    # The loss allows for the negatives that sit an epoch out, so the logits fit the whole data's odds.
    shares = [negative_share if label == options.negative_label else 1.0 for label in labels]
    shift = torch.tensor(shares, device=network.device).log()

    def on_labels(logits: torch.Tensor, examples: list[Example]) -> torch.Tensor:
        targets = torch.tensor([labels.index(instance.label) for instance, _ in examples], device=network.device)
        losses = torch.nn.functional.cross_entropy(
            logits.float() + shift, targets, label_smoothing=0.02, reduction="none"
        )
        return (losses * losses.new_tensor([lessons.weights.get(instance.id, 1.0) for instance, _ in examples])).mean()

    if isinstance(network, LeiNetwork):

        def selecting(rows: list[Row], examples: list[Example]) -> torch.Tensor:
            logits, scores, free = network.judge(network.batch(rows))
            steps = scores.sigmoid().diff(dim=1).abs()[free[:, 1:] & free[:, :-1]]
            marks = options.rationale_weight * _on_marks(scores, free, examples, lessons)
            return on_labels(logits, examples) + _CONTIGUITY * steps.sum() / max(len(steps), 1) + marks

        return selecting

    forward = training_pass(network)
    supervision = Supervision(lessons.instances, lessons.rationales, network, labels, options)

    @torch.autocast(network.device.type, torch.bfloat16, isinstance(network, Layered) and _has_bfloat16(network.device))
    def supervised(rows: list[Row], examples: list[Example]) -> torch.Tensor:
        loss = on_labels(forward(network.batch(rows)), examples)
        return loss + supervision.loss(forward) if supervision else loss

    return supervised


def _on_marks(scores: torch.Tensor, free: torch.Tensor, examples: list[Example], lessons: TrainingSet) -> torch.Tensor:
    """Return the selector's cross-entropy against people's marks, with marked and other words balanced."""
    marked, judged = torch.zeros_like(free), torch.zeros_like(free)
    for row, (instance, window) in enumerate(examples):
        if rationale := lessons.rationales.get(instance.id):
            judged[row] = free[row]
            marked[row, : len(window)] = torch.tensor([position in rationale for position in window.first])
    sides = (-scores[judged & marked], scores[judged & ~marked])
    return torch.stack([torch.nn.functional.softplus(side).sum() / max(len(side), 1) for side in sides]).sum()


def _has_bfloat16(device: torch.device) -> bool:
    """Return whether the hardware has bfloat16. It halves training time, but is slow when emulated."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()

"""The training loop."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from transformers import get_linear_schedule_with_warmup

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.learning.items import TrainingItem, without_marks
from shouldknow.analysis.learning.recipes import HighlightRecipe
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import Layered, Network, best_device
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.training.batches import Examples, in_parts
from shouldknow.ls_backend.training.losses import Loss
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.schedules import Schedule, schedule_for

log = logging.getLogger(__name__)


def fit(
    network: Network,
    labels: tuple[str, ...],
    items: Sequence[TrainingItem],
    recipe: HighlightRecipe,
    options: TrainingOptions,
    *,
    dev: Sequence[Instance] = (),
) -> None:
    """Train the network in place. With `dev`, it ends as it was after its best epoch."""
    torch.manual_seed(options.seed)
    network.to(best_device())
    alone = recipe is HighlightRecipe.LABELS
    items = without_marks(items) if alone else items
    examples = Examples(items, network, options, augment=recipe is HighlightRecipe.AUGMENT)
    loss = Loss(network, labels, examples.shares, marks_weight=0 if alone else options.rationale_weight)
    schedule = schedule_for(network, examples, options, extra=loss.marks_head.parameters() if loss.marks_head else ())
    best_f1, best = -1.0, None
    for step in track(_steps(network, schedule, examples, loss), "Training", total=schedule.steps):
        # While the rate is still high, an epoch is not the best one, and scoring dev is not free.
        if dev and step > schedule.steps / 2 and (step % examples.steps == 0 or step == schedule.steps):
            said = most_probable(labels, NeuralModel(ModelInfo("", labels), network).predict(dev))
            scores = micro_scores([instance.label for instance in dev], said, negative_label=options.negative_label)
            log.info("Epoch %d on dev: %s", math.ceil(step / examples.steps), scores)
            if scores.f1 >= best_f1:
                best_f1, best = scores.f1, weights_of(network)
    if best:
        network.load_state_dict(best)


def _steps(network: Network, schedule: Schedule, examples: Examples, loss_of: Loss) -> Iterator[int]:
    """Train, pausing after each step with its number."""
    optimiser = torch.optim.AdamW(schedule.groups, weight_decay=0.01, fused=True)
    rates = get_linear_schedule_with_warmup(optimiser, schedule.steps // 10, schedule.steps)
    learning = [parameter for group in schedule.groups for parameter in group["params"]]
    for done in range(0, schedule.steps, examples.steps):
        network.train().requires_grad_(False)
        for parameter in learning:
            parameter.requires_grad_(True)
        for step, batch in enumerate(islice(examples.epoch(), schedule.steps - done), done + 1):
            for part in in_parts(batch) if isinstance(network, Layered) else [batch]:
                loss = loss_of(part) * len(part) / len(batch)
                if not loss.isfinite():
                    raise InputError("Training diverged. Lower --learning-rate.")
                loss.backward()
            torch.nn.utils.clip_grad_norm_(learning, 1.0, foreach=True)
            optimiser.step()
            rates.step()
            optimiser.zero_grad()
            yield step


def weights_of(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Return a copy of the weights, on the CPU."""
    return {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}

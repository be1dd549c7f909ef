"""The training loop."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import get_linear_schedule_with_warmup

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.card import WEIGHTS, Card
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import best_device
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.training.batches import Examples
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.losses import Loss, loss_for
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.recipes import Recipe, recipe_for

log = logging.getLogger(__name__)
_FEWEST_STEPS = 100


def fit(lessons: TrainingSet, dev: Sequence[Instance], card: Card, options: TrainingOptions, folder: Path) -> None:
    """Train a network, and save it in `folder`."""
    torch.manual_seed(options.seed)
    recipe = recipe_for(lessons.instances, card, options)
    network = recipe.network.to(best_device())
    examples = Examples(lessons.instances, network, options)
    epochs = options.epochs or max(recipe.epochs, math.ceil(_FEWEST_STEPS / examples.steps))
    steps = min(epochs * examples.steps, options.max_steps or epochs * examples.steps)
    best_f1, best = -1.0, {}
    loss = loss_for(network, lessons, card.labels, options, negative_share=examples.negative_share)
    for epoch in _epochs(recipe, examples, loss, steps):
        # While the rate is still high, an epoch is not the best one, and scoring dev is not free.
        if dev and epoch * examples.steps > steps / 2:
            said = most_probable(card.labels, NeuralModel(ModelInfo("", card.labels), network).predict(dev))
            scores = micro_scores([instance.label for instance in dev], said, negative_label=options.negative_label)
            log.info("Epoch %d on dev: %s", epoch, scores)
            if scores.f1 >= best_f1:
                best_f1, best = scores.f1, _weights(network)
    network.save(folder)
    save_file(best or _weights(network), folder / WEIGHTS)


def _epochs(recipe: Recipe, examples: Examples, loss_of: Loss, steps: int) -> Iterator[int]:
    """Train, pausing after each epoch with its number."""
    network, epochs = recipe.network, math.ceil(steps / examples.steps)
    optimiser = torch.optim.AdamW(recipe.groups, weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    learning = [parameter for group in recipe.groups for parameter in group["params"]]
    for epoch in range(1, epochs + 1):
        network.train().requires_grad_(False)
        for parameter in learning:
            parameter.requires_grad_(True)
        left = min(examples.steps, steps - (epoch - 1) * examples.steps)
        for rows, chosen in track(islice(examples.epoch(), left), f"Epoch {epoch} of {epochs}", total=left):
            loss = loss_of(rows, chosen)
            if not loss.isfinite():
                raise InputError("Training diverged. Lower --learning-rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learning, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        yield epoch


def _weights(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}

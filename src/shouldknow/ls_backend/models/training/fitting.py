"""The training loop."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_model
from transformers import get_linear_schedule_with_warmup

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.records import NO_RELATION, Instance
from shouldknow.analysis.task_scores import task_scores
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.card import WEIGHTS, Card
from shouldknow.ls_backend.models.neural.loading import loading
from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import Network, best_device
from shouldknow.ls_backend.models.training.options import TrainingOptions
from shouldknow.ls_backend.progress import track

log = logging.getLogger(__name__)
_NEGATIVES_PER_POSITIVE = 1.5


def fit(
    instances: Sequence[Instance], dev: Sequence[Instance], card: Card, options: TrainingOptions, folder: Path
) -> None:
    torch.manual_seed(options.seed)
    with loading(options.encoder, remedy="Give the name or folder of a Hugging Face encoder."):
        network = MarkerNetwork.pretrained(
            options.encoder,
            card,
            allow_pickle=options.allow_pickle,
            allow_remote_code=options.allow_remote_code,
        )
    network.to(best_device())
    rate = options.learning_rate or 1.5e-4 * 384 / max(network.encoder.config.hidden_size, 384) ** 1
    table = network.encoder.get_input_embeddings().weight
    body = [p for p in network.encoder.parameters() if p is not table]
    new = [*network.head.parameters(), *network.roles.parameters()]
    groups = [{"params": body, "lr": rate}, {"params": new, "lr": 5 * rate}]
    _run(network, groups, instances, dev, card, options)
    network.save(folder)
    save_model(network, str(folder / WEIGHTS))


def _run(
    network: Network,
    groups: list,
    instances: Sequence[Instance],
    dev: Sequence[Instance],
    card: Card,
    options: TrainingOptions,
) -> None:
    rng = np.random.default_rng(options.seed)
    epochs = options.epochs or 6
    examples = [(instance, window) for instance in instances for window in network.split(instance)]
    negative = np.array([instance.label == NO_RELATION for instance, _ in examples])
    lengths = np.array([len(window) for _, window in examples])
    targets = torch.tensor([card.labels.index(i.label or "") for i, _ in examples], device=network.device)
    drawn = min(negative.sum(), max(int(_NEGATIVES_PER_POSITIVE * (~negative).sum()), 1000))
    # Logits learnt on fewer negatives overrate the relations by this much.
    shift = torch.tensor(
        [math.log(drawn / negative.sum()) if label == NO_RELATION else 0.0 for label in card.labels],
        device=network.device,
    )
    queue = np.resize(rng.permutation(np.flatnonzero(negative)), (epochs, drawn))
    steps = math.ceil((drawn + (~negative).sum()) / options.batch_size)
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, steps * epochs // 10, steps * epochs)
    trained = [p for group in groups for p in group["params"]]
    best, best_state = -1.0, None
    for epoch in range(epochs):
        network.train().requires_grad_(False)
        for parameter in trained:
            parameter.requires_grad_(True)
        chosen = np.concatenate([np.flatnonzero(~negative), queue[epoch]])
        chosen = chosen[np.argsort(lengths[chosen] * rng.uniform(0.85, 1.15, len(chosen)))]
        batches = np.array_split(chosen, steps)
        for number in track(rng.permutation(steps), f"Epoch {epoch + 1} of {epochs}"):
            rows = []
            for instance, window in (examples[n] for n in batches[number]):
                keep = rng.random((1, len(instance.words))) >= options.word_dropout
                rows += window.masked(keep, network.unknown)
            loss = torch.nn.functional.cross_entropy(
                network(network.batch(rows)) + shift, targets[batches[number]], label_smoothing=0.02
            )
            if not loss.isfinite():
                raise InputError("Training diverged. Lower --learning-rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        if dev and epoch + 1 > epochs / 2:
            predicted = NeuralModel(ModelInfo("", card.labels), network).predict(dev).argmax(axis=1)
            scores = task_scores([i.label or "" for i in dev], [card.labels[n] for n in predicted])
            log.info("Epoch %d on dev: %s", epoch + 1, scores)
            if scores.f1 >= best:
                best, best_state = scores.f1, {k: v.clone() for k, v in network.state_dict().items()}
    if best_state:
        network.load_state_dict(best_state)

"""For each architecture: the network before training, and how fast and how long it learns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoModel

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.card import REMEDY, WEIGHTS, Architecture, Card
from shouldknow.ls_backend.models.neural.lei import LeiNetwork
from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pa_lstm import PositionAwareLstm
from shouldknow.ls_backend.models.neural.restoring import restore
from shouldknow.ls_backend.models.neural.word_network import WordNetwork
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.word_vectors import from_encoder, read_glove

_NARROW = 384
_GLOVE_SPREAD = 0.4


@dataclass(frozen=True)
class Recipe:
    network: Network
    groups: list[dict[str, Any]]
    """The parameters that learn, with their rates, as torch's optimisers take them."""
    epochs: int


def recipe_for(instances: Sequence[Instance], card: Card, options: TrainingOptions) -> Recipe:
    """Return the network to train, with its learning rates and default epochs."""
    create, schedule = _RECIPES[card.architecture]
    network = (
        _continued(Path(options.start_from), card, options) if options.start_from else create(instances, card, options)
    )
    return schedule(network, options.learning_rate)


def _continued(folder: Path, card: Card, options: TrainingOptions) -> Network:
    """Return the earlier network, with fresh rows at the end of its tables for new labels and entity types."""
    with loading(str(folder), remedy=REMEDY):
        network = restore(folder, card, allow_remote_code=options.allow_remote_code)
        if isinstance(network, MarkerNetwork):
            torch.nn.init.zeros_(network.roles.weight)
        earlier = load_file(folder / WEIGHTS)
        for name, tensor in network.state_dict().items():
            tensor[: len(earlier[name])] = earlier[name]
    return network


def _new_encoder(instances: Sequence[Instance], card: Card, options: TrainingOptions) -> MarkerNetwork:
    network = MarkerNetwork(*_pretrained(options), card)
    network.start_roles()
    return network


def _encoder(network: MarkerNetwork, rate: float | None) -> Recipe:
    # Wide encoders are unstable at a rate that a narrow one needs: this gives BERT-base 0.00004.
    rate = rate or 1.5e-4 * min(1, _NARROW / network.encoder.config.hidden_size) ** 2
    # The table of pieces is half of a small encoder, and a few thousand sentences would barely move it.
    table = network.encoder.get_input_embeddings().weight
    body = [parameter for parameter in network.encoder.parameters() if parameter is not table]
    new = [*network.head.parameters(), *network.roles.parameters()]
    return Recipe(network, [{"params": body, "lr": rate}, {"params": new, "lr": 5 * rate}], epochs=6)


def _on_vectors(
    kind: type[WordNetwork], instances: Sequence[Instance], card: Card, options: TrainingOptions
) -> Network:
    wanted = {form for instance in instances for word in instance.words for form in (word, word.lower())}
    if options.vectors:
        vectors = read_glove(options.vectors, wanted)
    else:
        encoder, tokenizer = _pretrained(options)
        vectors = from_encoder(encoder.get_input_embeddings().weight.detach().numpy(), tokenizer, wanted)
    table = np.stack(list(vectors.values()))
    return kind(list(vectors), torch.from_numpy(table * _GLOVE_SPREAD / (table.std() or 1)), card)


def _lstm(network: WordNetwork, rate: float | None) -> Recipe:
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return Recipe(network, [{"params": learning, "lr": rate or 3e-3}], epochs=20)


def _pretrained(options: TrainingOptions) -> tuple[Any, Any]:
    remedy = "Give --encoder the folder or name of a Hugging Face encoder with safetensors weights."
    with loading(options.encoder, remedy=remedy):
        encoder = AutoModel.from_pretrained(
            options.encoder,
            use_safetensors=None if options.allow_pickle else True,
            trust_remote_code=options.allow_remote_code,
            dtype=torch.float32,
            attn_implementation="eager",
        )
        if encoder.config.is_encoder_decoder:
            raise ValueError("it has a decoder too")
        return encoder, load_tokenizer(options.encoder, allow_remote_code=options.allow_remote_code)


_RECIPES: dict[Architecture, tuple[Callable[..., Network], Callable[..., Recipe]]] = {
    Architecture.ENCODER: (_new_encoder, _encoder),
    Architecture.PA_LSTM: (partial(_on_vectors, PositionAwareLstm), _lstm),
    Architecture.LEI: (partial(_on_vectors, LeiNetwork), _lstm),
}

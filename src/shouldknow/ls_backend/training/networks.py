"""For each architecture, the network before training."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoModelForSequenceClassification

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.card import REMEDY, WEIGHTS, Architecture, Card
from shouldknow.ls_backend.models.neural.classifier_network import ClassifierNetwork, load_classifier
from shouldknow.ls_backend.models.neural.lei import LeiNetwork
from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pa_lstm import PositionAwareLstm
from shouldknow.ls_backend.models.neural.restoring import restore
from shouldknow.ls_backend.models.neural.word_network import WordNetwork
from shouldknow.ls_backend.models.sources.hugging_face import folder_of
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.word_vectors import from_encoder, read_glove

_GLOVE_SPREAD = 0.4


def starting_network(instances: Sequence[Instance], card: Card, options: TrainingOptions) -> Network:
    """Return the network to train: an earlier one, or a new one on pretrained parts."""
    if options.classifier:
        return _classifier(options.classifier, card)
    if options.start_from:
        return _continued(Path(options.start_from), card, options)
    return _NEW[card.architecture](instances, card, options)


def _classifier(spec: ModelSpec, card: Card) -> ClassifierNetwork:
    """Return a Hugging Face classifier as it is, except that its head gains a row for each new label."""
    folder = str(folder_of(spec))
    with loading(spec.source, remedy=REMEDY):
        classifier = load_classifier(folder, spec)
        config = classifier.config
        if added := card.labels[config.num_labels :]:
            config.id2label = {**config.id2label, **dict(enumerate(added, config.num_labels))}
            config.label2id = {label: number for number, label in config.id2label.items()}
            earlier = classifier.state_dict()
            classifier = AutoModelForSequenceClassification.from_config(
                config, dtype=torch.float32, trust_remote_code=spec.allow_remote_code, attn_implementation="eager"
            )
            _carry_over(earlier, classifier)
        tokenizer = load_tokenizer(folder, allow_remote_code=spec.allow_remote_code, allow_slow=True)
        return ClassifierNetwork(classifier, tokenizer, spec.markers)


def _carry_over(earlier: Mapping[str, torch.Tensor], network: torch.nn.Module) -> None:
    """Give the network the earlier weights. Where a table has grown, its last rows stay as they are."""
    for name, tensor in network.state_dict().items():
        tensor[tuple(map(slice, earlier[name].shape))] = earlier[name]


def _continued(folder: Path, card: Card, options: TrainingOptions) -> Network:
    """Return the earlier network, with fresh rows at the end of its tables for new labels and entity types."""
    with loading(str(folder), remedy=REMEDY):
        network = restore(folder, card, allow_remote_code=options.allow_remote_code)
        if isinstance(network, MarkerNetwork):
            torch.nn.init.zeros_(network.roles.weight)
        _carry_over(load_file(folder / WEIGHTS), network)
    return network


def _new_encoder(instances: Sequence[Instance], card: Card, options: TrainingOptions) -> MarkerNetwork:
    network = MarkerNetwork(*_pretrained(options), card)
    network.start_roles()
    return network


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


_NEW: dict[Architecture, Callable[..., Network]] = {
    Architecture.ENCODER: _new_encoder,
    Architecture.PA_LSTM: partial(_on_vectors, PositionAwareLstm),
    Architecture.LEI: partial(_on_vectors, LeiNetwork),
}

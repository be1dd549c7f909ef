"""A folder written by `train`."""

from pathlib import Path

from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.card import CARD, Card
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec


def recognises(source: str) -> bool:
    return (Path(source) / CARD).exists()


def describe(spec: ModelSpec) -> ModelInfo:
    folder = Path(spec.source)
    card = Card.read(folder)
    return identify(spec, card.labels, (folder / name for name in card.files), *card.entity_types)


def load(spec: ModelSpec) -> Model:
    info = describe(spec)

    from safetensors.torch import load_model

    from shouldknow.ls_backend.models.card import WEIGHTS
    from shouldknow.ls_backend.models.neural.loading import loading
    from shouldknow.ls_backend.models.neural.marker_network import MarkerNetwork
    from shouldknow.ls_backend.models.neural.model import NeuralModel

    folder = Path(spec.source)
    with loading(spec.source, remedy="Copy the whole folder again, or train the model again."):
        network = MarkerNetwork.restore(folder, Card.read(folder), allow_remote_code=spec.allow_remote_code)
        load_model(network, folder / WEIGHTS)
    return NeuralModel(info, network)

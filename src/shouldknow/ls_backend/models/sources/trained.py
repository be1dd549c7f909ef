"""A folder written by `train`."""

from pathlib import Path

from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.card import CARD, REMEDY, WEIGHTS, Card
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import Markers, ModelSpec


def recognises(source: str) -> bool:
    return (Path(source) / CARD).exists() or (Path(source) / WEIGHTS).exists()


def describe(spec: ModelSpec) -> ModelInfo:
    folder = Path(spec.source)
    card = Card.read(folder)
    # These models bring their own markers, so that setting must not change their version.
    spec = spec.model_copy(update={"markers": Markers.NONE})
    return identify(spec, card.labels, (folder / name for name in card.files), *card.entity_types)


def load(spec: ModelSpec) -> Model:
    info, folder = describe(spec), Path(spec.source)
    card = Card.read(folder)

    from safetensors.torch import load_file

    from shouldknow.ls_backend.models.neural.inspectable import InspectableModel
    from shouldknow.ls_backend.models.neural.loading import loading
    from shouldknow.ls_backend.models.neural.restoring import restore

    with loading(spec.source, remedy=REMEDY):
        network = restore(folder, card, allow_remote_code=spec.allow_remote_code)
        network.load_state_dict(load_file(folder / WEIGHTS))
    return InspectableModel(info, network)

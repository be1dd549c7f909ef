"""A folder written by `train`."""

from dataclasses import replace
from pathlib import Path

from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.card import CARD, REMEDY, STAGES, WEIGHTS, Architecture, Card
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.linear import LinearModel
from shouldknow.ls_backend.models.pipeline import Pipeline
from shouldknow.ls_backend.models.spec import Markers, ModelSpec


def recognises(source: str) -> bool:
    """Return whether `source` names this kind of model."""
    folder = Path(source)
    return not Card.read(folder).hugging_face if (folder / CARD).exists() else (folder / WEIGHTS).exists()


def architecture_of(spec: ModelSpec | None) -> Architecture | None:
    """Return the architecture of a model from `train`, and None for any other."""
    return Card.read(Path(source)).architecture if spec and recognises(source := spec.resolved().source) else None


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    folder = Path(spec.source)
    card = Card.read(folder)
    # These models bring their own markers, so that setting must not change their version.
    spec = spec.model_copy(update={"markers": Markers.NONE})
    settings = card.entity_types if card.share is None else (*card.entity_types, str(card.share))
    # A stage's card says where and how it was trained, which does not change what it computes.
    parts = (folder / name for name in card.files if Path(name).name != CARD)
    return replace(identify(spec, card.labels, parts, *settings), training_texts=card.training_texts)


def files(spec: ModelSpec) -> list[Path]:
    """Return the card, and the files that it lists."""
    folder = Path(spec.source)
    return [folder / name for name in dict.fromkeys((CARD, *Card.read(folder).files))]


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    info, folder = describe(spec), Path(spec.source)
    card = Card.read(folder)
    if card.architecture is Architecture.PIPELINE:
        stages = (spec.model_copy(update={"source": str(folder / stage), "rename": {}}) for stage in STAGES)
        return Pipeline(info, *map(load, stages), share=card.share or 1.0)
    if card.architecture is Architecture.LINEAR:
        return LinearModel(info, folder)

    from safetensors.torch import load_file

    from shouldknow.ls_backend.models.neural.inspectable import InspectableModel
    from shouldknow.ls_backend.models.neural.lei import LeiModel
    from shouldknow.ls_backend.models.neural.loading import loading
    from shouldknow.ls_backend.models.neural.restoring import restore

    with loading(spec.source, remedy=REMEDY):
        network = restore(folder, card, allow_remote_code=spec.allow_remote_code)
        network.load_state_dict(load_file(folder / WEIGHTS))
    return (LeiModel if card.architecture is Architecture.LEI else InspectableModel)(info, network)

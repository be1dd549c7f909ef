"""The places a model can come from. A new kind is one module and one entry in `SOURCES`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.label_matching import match_labels
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.sources import described, function, hugging_face, in_memory, scikit_learn, trained
from shouldknow.ls_backend.models.spec import ModelSpec


class ModelLoader(Protocol):
    def recognises(self, source: str) -> bool: ...
    def describe(self, spec: ModelSpec) -> ModelInfo: ...
    def load(self, spec: ModelSpec) -> Model: ...
    def files(self, spec: ModelSpec) -> list[Path]: ...


SOURCES: tuple[ModelLoader, ...] = (described, trained, scikit_learn, function, hugging_face)


def describe_model(spec: ModelSpec) -> ModelInfo:
    """Return the version and labels that the loaded model will have, without loading it where possible."""
    spec = spec.resolved()
    return _source(spec).describe(spec)


def load_model(spec: ModelSpec) -> Model:
    """Return the model that `spec` names, ready to predict."""
    spec = spec.resolved()
    return _source(spec).load(spec)


def match_model(spec: ModelSpec, data: Mapping[str, int], **settings: Any) -> ModelSpec:
    """Return the spec with the renaming that gives the model the data's labels. See `match_labels`."""
    own = describe_model(spec.model_copy(update={"rename": {}})).labels
    return spec.model_copy(update={"rename": match_labels(own, data, spec.rename, **settings)})


def is_hugging_face(spec: ModelSpec) -> bool:
    """Return whether the model is a Hugging Face classifier."""
    return _source(spec.resolved()) is hugging_face


def pin_model(spec: ModelSpec, version: str | None = None) -> ModelSpec:
    """Return a spec that no push to the hub can change. `version` is the one that a project already uses."""
    return hugging_face.pinned(spec, version) if is_hugging_face(spec) else spec


def files_of(spec: ModelSpec) -> list[Path]:
    """Return the files that another machine needs. None for a model on the hub, or one that cannot be copied."""
    spec = spec.resolved()
    return _source(spec).files(spec)


def why_it_stays(spec: ModelSpec) -> str | None:
    """Return why each machine needs its own copy of the model, whether or not this one has it. None if it need not."""
    if function.recognises(spec.source):
        return "A Python function is not copied between machines. Put the same code in the same place on each."
    with suppress(InputError):
        if described.recognises(spec.source) and not files_of(spec):
            return "Its NLI model is not in the file's own folder, so it is not copied. Move it there."
    return None


def _source(spec: ModelSpec) -> ModelLoader:
    if isinstance(spec, in_memory.InMemory):
        return in_memory
    with suppress(OSError):
        for source in SOURCES:
            if source.recognises(spec.source):
                return source
    raise InputError(
        "there is no model here. Give a folder from `shouldknow train`, a Hugging Face classifier's "
        "folder or name, a scikit-learn file, module:function, or a model file in YAML.",
        path=spec.source,
    )

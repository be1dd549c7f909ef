"""A YAML file that describes an LLM behind an endpoint, or an NLI model with a hypothesis for each label."""

import json
import os
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.identity import text_key
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.llm.prompt import request_of
from shouldknow.ls_backend.models.model_file import LlmFile, ZeroShotFile, is_model_file, read_model_file
from shouldknow.ls_backend.models.sources import hugging_face
from shouldknow.ls_backend.models.spec import Markers, ModelSpec


def recognises(source: str) -> bool:
    """Return whether `source` names this kind of model. A mistyped path is not to be looked for on the hub."""
    return is_model_file(source) and not Path(source).is_dir()


def llm_file_of(spec: ModelSpec | None) -> LlmFile | None:
    """Return the file of an LLM, and None for any other model."""
    file = read_model_file(source) if spec and recognises(source := spec.resolved().source) else None
    return file if isinstance(file, LlmFile) else None


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    return describe_file(spec, read_model_file(spec.source))


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    file = read_model_file(spec.source)
    info = describe_file(spec, file)
    if isinstance(file, LlmFile):
        from shouldknow.ls_backend.models.llm.model import Llm

        return Llm(info, file, spec.source)

    from shouldknow.ls_backend.models.neural.zero_shot import ZeroShotModel

    nli = _nli_spec(spec, file)
    return ZeroShotModel(info, spec, file, nli, hugging_face.folder_of(nli))


def files(spec: ModelSpec) -> list[Path]:
    """Return the file and those of an NLI model beside it, or none if that lies anywhere else."""
    path, file = Path(spec.source), read_model_file(spec.source)
    beside = hugging_face.files(_nli_spec(spec, file)) if isinstance(file, ZeroShotFile) else []
    elsewhere = file.model.startswith(("/", "~")) or ".." in Path(file.model).parts
    return [] if isinstance(file, ZeroShotFile) and elsewhere else [path, *beside]


def describe_file(spec: ModelSpec, file: LlmFile | ZeroShotFile) -> ModelInfo:
    """Return the version and labels that `file` would have if it lay at the spec's source."""
    # These models are told the entities in their own way, so markers must not change their version.
    spec = spec.model_copy(update={"markers": Markers.NONE})
    if isinstance(file, ZeroShotFile):
        settings = file.model_dump_json(include={"labels", "threshold", "groups"})
        return identify(spec, list(file.labels), [], hugging_face.describe(_nli_spec(spec, file)).version, settings)
    info = identify(spec, list(file.labels), [], file.url, file.revision or "", json.dumps(request_of(file)))
    return replace(info, training_texts=TrainingTexts(frozenset(text_key(e.text) for e in file.examples)))


def _nli_spec(spec: ModelSpec, file: ZeroShotFile) -> ModelSpec:
    # os.path, unlike pathlib, answers False for a name that is too long.
    beside = Path(spec.source).parent / os.path.expanduser(file.model)  # noqa: PTH111
    source = str(beside) if os.path.isdir(beside) else file.model  # noqa: PTH112
    return spec.model_copy(update={"source": source, "revision": file.revision, "rename": {}})

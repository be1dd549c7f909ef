"""A model that a program holds: a fitted scikit-learn pipeline, a transformers pipeline, or a function."""

import copy
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, Self

from pydantic import Field

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.sources import function, hugging_face, scikit_learn
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.term_model import LinearPipeline, text_model
from shouldknow.ls_backend.models.text_model import Classify

_PROBES = ("A short text.", "Nobody who came on Tuesday liked it, and they said so.")
_ROUNDING = 0.03
"""How far a probability may move when weights of 16 bits are computed with in 32."""
_WRAP = "Wrap it in a function from a list of texts to a {label: probability} for each."


class InMemory(ModelSpec):
    """A spec that only this process can load. Its `source` is a name for messages."""

    classes: Sequence[Any] = Field(exclude=True, repr=False)
    classify: Classify = Field(exclude=True, repr=False)
    content: str
    linear: Any = Field(default=None, exclude=True, repr=False)

    def resolved(self) -> Self:
        return self


class TemporaryCopy(ModelSpec):
    """A Hugging Face folder that lasts as long as this spec and its copies."""

    folder: Any = Field(exclude=True, repr=False)


def recognises(source: str) -> bool:
    """Return False: no path or name leads to an object."""
    return False


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    assert isinstance(spec, InMemory)
    return identify(spec, spec.classes, (), spec.content)


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    assert isinstance(spec, InMemory)
    return text_model(describe(spec), spec, spec.classify, spec.linear)


def files(spec: ModelSpec) -> list[Path]:
    """Return none: an object has no files."""
    return []


def is_function(model: object) -> bool:
    """Return whether `model` is called as it is. Of a pipeline we keep a copy, which no later training changes."""
    return callable(model) and not isinstance(model, type) and not _is_estimator(model) and not _of_transformers(model)


def spec_of_object(model: Any) -> ModelSpec:
    """Return a spec that loads what `model` computes now. The object itself is left as it is."""
    from shouldknow.ls_backend.models.object_hash import object_hash, variables_of

    if getattr(model, "__name__", "") == "predict_proba" and _is_estimator(getattr(model, "__self__", None)):
        # As LIME and SHAP take it.
        model = model.__self__
    named = ModelSpec(source=getattr(model, "__name__", "") or type(model).__name__)
    if function.is_pipeline(model):
        return _saved(model, named.source)
    if _of_transformers(model):
        cause = "is not a text-classification pipeline. Give pipeline('text-classification', model, tokenizer=…)."
        raise InputError(f"{cause} Or else: {_WRAP}", path=named.source)
    if _is_estimator(model):
        if not hasattr(model, "classes_"):
            raise InputError("is not a fitted classifier. Call its fit first.", path=named.source)
        with blaming(named.source, remedy=_WRAP):
            model = copy.deepcopy(model)
            content = object_hash(model)
            classes, classify, _ = scikit_learn.adapted(model, named)
    elif is_function(model):
        scope = variables_of(model) if isinstance(model, FunctionType) else {}
        with blaming(named.source, failure="failed on a list of texts", remedy=_WRAP):
            classes, classify = function.adapted(model, scope, named)
        content = object_hash(model)
    else:
        raise InputError(
            f"A value of type {type(model).__name__} is not a model. Give a path or a name, a fitted scikit-learn "
            "pipeline, a transformers pipeline, or a function."
        )
    linear = LinearPipeline.of(model) if _is_estimator(model) else None
    return InMemory(source=named.source, classes=classes, classify=classify, content=content, linear=linear)


def _is_estimator(model: object) -> bool:
    return not isinstance(model, type) and hasattr(model, "fit") and hasattr(model, "predict")


def _of_transformers(model: object) -> bool:
    return any(kind.__module__.startswith("transformers.") for kind in type(model).__mro__)


class _Folder:
    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="shouldknow-model-")
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def _saved(pipeline: Any, name: str) -> TemporaryCopy:
    """Return the pipeline's model as a folder, so that it has gradients and can be repaired, as any folder can."""
    from shouldknow.analysis.core.text import instance_from_text
    from shouldknow.ls_backend.models.neural.loading import loading

    folder = _Folder()
    # Code that came with it from the hub is already running.
    remote = any(
        type(part).__module__.startswith("transformers_modules.") for part in (pipeline.model, pipeline.tokenizer)
    )
    spec = TemporaryCopy(source=folder.path, folder=folder, allow_remote_code=remote)
    try:
        with loading(name, remedy=_WRAP):
            pipeline.model.save_pretrained(folder.path)
            pipeline.tokenizer.save_pretrained(folder.path)
            answers = _answers(pipeline)
        copied = hugging_face.load(spec)
    except InputError as error:
        raise InputError(error.cause, path=name) from error
    rows = copied.predict([instance_from_text(text, text) for text in _PROBES])
    for answer, row in zip(answers, rows, strict=True):
        scores = {str(entry["label"]): entry["score"] for entry in answer}
        if any(abs(scores.get(label, 2) - p) > _ROUNDING for label, p in zip(copied.labels, row, strict=True)):
            raise InputError(f"does not give the softmax of its model's saved weights. {_WRAP}", path=name)
    return spec


def _answers(pipeline: Any) -> list[list[dict[str, Any]]]:
    """Return the pipeline's scores for the probes, without the dropout that training leaves switched on."""
    modes = [(part, part.training) for part in pipeline.model.modules()]
    pipeline.model.eval()
    try:
        return pipeline(list(_PROBES), top_k=None)
    finally:
        for part, training in modes:
            part.training = training

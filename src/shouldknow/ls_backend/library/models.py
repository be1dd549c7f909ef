"""Whatever a user calls a model, as one of ours under the data's labels."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.core.errors import ArgumentError, InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.renaming import RenamedModel, Renaming
from shouldknow.analysis.io.label_matching import match_labels
from shouldknow.ls_backend import models
from shouldknow.ls_backend.library.arguments import Names
from shouldknow.ls_backend.library.data import are_instances, dataset_of
from shouldknow.ls_backend.library.spelling import public
from shouldknow.ls_backend.library.written import Written
from shouldknow.ls_backend.models import Markers, Model, ModelSpec
from shouldknow.ls_backend.models.sources import in_memory

AnyModel: TypeAlias = Model | ModelSpec | str | os.PathLike[str] | Any
"""A loaded model, or what `load_model` takes."""


@dataclass(frozen=True)
class _Origin:
    spec: ModelSpec
    function: Any
    """If the model is one. What it computes may have changed since it was loaded."""


_origins: WeakKeyDictionary[Model, _Origin] = WeakKeyDictionary()


@public
def load_model(
    spec: AnyModel,
    *,
    markers: Markers | Literal["none", "typed-punctuation", "tags", "entity-masks"] | None = None,
    rename: Names | None = None,
    allow_pickle: bool | None = None,
    allow_remote_code: bool | None = None,
) -> Model:
    """Return a model, with `labels`, `version` and `predict`, from data or a list of texts to probabilities.

    `spec` is a path or a name as for `--model`, a `ModelSpec`, a fitted scikit-learn pipeline, a transformers
    text-classification pipeline, or a function from a list of texts to a {label: probability} for each.
    `markers` says how the model expects entities to be marked, and `rename` maps its labels to the data's.
    """
    given = {
        "markers": markers and Markers(markers),
        "rename": rename,
        "allow_pickle": allow_pickle,
        "allow_remote_code": allow_remote_code,
    }
    return loaded(spec, **{name: value for name, value in given.items() if value is not None})


def loaded(model: AnyModel, **settings: Any) -> Model:
    """Return the model, ready to predict, with these fields of its spec changed."""
    if _is_reusable(model) and not settings:
        return model
    spec = spec_of(model)
    spec = spec.model_copy(update=settings | {"rename": _composed(spec, settings.get("rename", {}))})
    found = models.load_model(spec)
    # On the object, and not in a wrapper, which would hide what else the model offers.
    found.predict = partial(_predict, found.predict)  # type: ignore[method-assign]
    _origins[found] = _Origin(spec, _function_behind(model))
    return found


def is_loaded(model: object) -> TypeGuard[Model]:
    """Return whether `model` already answers as our models do."""
    return hasattr(model, "predict_masked") and hasattr(model, "labels") and not isinstance(model, type)


def spec_of(model: AnyModel) -> ModelSpec:
    """Return a spec that loads `model` as it is now."""
    if isinstance(model, ModelSpec):
        return model.resolved()
    if isinstance(model, str | os.PathLike):
        if not os.fspath(model).strip():
            raise ArgumentError("The model's name is empty. Give a model's folder or name.")
        return ModelSpec(source=os.fspath(model)).resolved()
    if isinstance(model, Written):
        if model._spec is None:
            raise ArgumentError("This repair wrote only examples. Give it out, a folder for the model.")
        return _unchanged(model._spec, model.version)
    if not is_loaded(model):
        return in_memory.spec_of_object(model)
    if (origin := _origin(model)) is None:
        raise ArgumentError("This model did not come from load_model. Give one that did, or a path or a name.")
    if origin.function is not None:
        settings = {"markers": origin.spec.markers, "rename": origin.spec.rename}
        return in_memory.spec_of_object(origin.function).model_copy(update=settings)
    return _unchanged(origin.spec, model.version)


def stored_spec(model: AnyModel) -> ModelSpec:
    """Return a spec that other processes can load too."""
    if isinstance(spec := spec_of(model), in_memory.InMemory | in_memory.TemporaryCopy):
        raise ArgumentError("A project's workers cannot reach a model in memory. Save it, and give its path.")
    return spec


def for_workers(model: AnyModel) -> tuple[AnyModel, ModelSpec]:
    """Return the model, and a spec of it for the workers. A pipeline in memory is saved only once for both."""
    spec = spec_of(model)
    return (model if is_loaded(model) else spec), spec


def matched_spec(model: AnyModel, labels: Mapping[str, int], negative_label: str | None) -> ModelSpec:
    """Return a spec that loads `model` under the data's `labels`, which are given with their counts."""
    return models.match_model(spec_of(model), labels, negative_label=negative_label)


def matched(
    model: AnyModel, labels: Mapping[str, int], negative_label: str | None, rename: Mapping[str, str] | None = None
) -> Model:
    """Return the model, loaded, under the data's `labels`. One that is loaded and has them is used as it is."""
    if not _is_reusable(model):
        spec = spec_of(model)
        spec = spec.model_copy(update={"rename": _composed(spec, rename or {})})
        return models.load_model(models.match_model(spec, labels, negative_label=negative_label))
    if (origin := _origin(model)) is None:
        names = match_labels(model.labels, labels, rename or {}, negative_label=negative_label)
        return RenamedModel(model, Renaming(names)) if names else model
    own = [_own_label(origin.spec, label) for label in model.labels]
    names = match_labels(own, labels, _composed(origin.spec, rename or {}), negative_label=negative_label)
    if tuple(names.get(label, label) for label in own) == model.labels:
        return model
    return models.load_model(spec_of(model).model_copy(update={"rename": names}))


def _predict(predict: Callable[[Sequence[Instance]], np.ndarray], instances: Any) -> np.ndarray:
    """Predict instances, a list of texts, or any other data."""
    if isinstance(instances, list | tuple) and instances and all(isinstance(text, str) for text in instances):
        instances = [{"text": text} for text in instances]
    return predict(instances if are_instances(instances) else dataset_of(instances).instances)


def _is_reusable(model: object) -> TypeGuard[Model]:
    """A function may have changed since it was loaded, and an LLM's `max_calls` counts afresh in each run."""
    return is_loaded(model) and not ((origin := _origin(model)) and (origin.function is not None or is_metered(model)))


def _unchanged(spec: ModelSpec, version: str) -> ModelSpec:
    if (now := models.describe_model(spec).version) != version:
        cause = f"has changed since version {version}, and now holds {now}. To use that one, give its path."
        raise InputError(cause, path=spec.source)
    return spec


def _origin(model: Model) -> _Origin | None:
    # By identity: a model of the user's own making need not be hashable.
    return next((origin for known, origin in _origins.items() if known is model), None)


def _function_behind(model: AnyModel) -> Any:
    if is_loaded(model):
        return origin.function if (origin := _origin(model)) else None
    return model if in_memory.is_function(model) else None


def _own_label(spec: ModelSpec, label: str) -> str:
    return next((own for own, new in spec.rename.items() if new == label), label)


def _composed(spec: ModelSpec, rename: Mapping[str, str]) -> dict[str, str]:
    """Return the spec's renaming followed by `rename`."""
    return spec.rename | {_own_label(spec, old): new for old, new in rename.items()}

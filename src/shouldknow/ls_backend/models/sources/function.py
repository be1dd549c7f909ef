"""A Python function, named as `module:function`, from a list of texts to their probabilities."""

import importlib
import importlib.util
import logging
import re
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import Classify, TextModel

_PROBE = "A short text."
log = logging.getLogger(__name__)


def recognises(source: str) -> bool:
    """Return whether `source` names this kind of model."""
    return re.fullmatch(r"(.+\.py|[\w.]+):\w+", source) is not None


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    model = load(spec)
    return ModelInfo(model.version, model.labels)


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    where, _, name = spec.source.rpartition(":")
    with blaming(spec.source, remedy="Check that Python can import the module and call the function."):
        module = import_from(where)
        function = getattr(module, name)
        labels, classify = adapted(function, vars(module), spec)
    code = [Path(module.__file__)] if module.__file__ else []
    return TextModel(identify(spec, labels, code, name, str(getattr(function, "version", ""))), spec, classify)


def files(spec: ModelSpec) -> list[Path]:
    """Return none: what a function imports and opens cannot be known."""
    return []


def adapted(function: Any, scope: Mapping[str, Any], spec: ModelSpec) -> tuple[list[Any], Classify]:
    """Return a function's labels, and its answers as rows in their order. `scope` holds the variables around it."""
    labels = list(function.labels) if hasattr(function, "labels") else _probe(function, scope, spec)
    return labels, lambda texts: [_in_order(row, labels, spec) for row in function(texts)]


def _probe(function: Any, scope: Mapping[str, Any], spec: ModelSpec) -> list[Any]:
    """Return the labels that the function's answer names or, for a pipeline's answer, those of that pipeline."""
    row = next(iter(function([_PROBE])))
    if (scores := _pipeline_scores(row)) is not None:
        configs = (value.model.config for value in scope.values() if is_pipeline(value))
        known = {frozenset(c.id2label.values()) for c in configs if scores.keys() <= set(c.id2label.values())}
        row = dict.fromkeys(known.pop()) if len(known) == 1 else scores
        if len(row) < 2:
            raise InputError(
                "gives a pipeline's top {label, score}, which does not name the other labels. Return "
                "{label: probability} for every label, call the pipeline with top_k=None, or set function.labels.",
                path=spec.source,
            )
    if not isinstance(row, Mapping):
        cause = "does not name its labels. Return {label: probability} for each text, or set function.labels."
        raise InputError(cause, path=spec.source)
    # Sorted, as some classifiers list the most probable label first.
    return sorted(row, key=str)


def is_pipeline(value: object) -> bool:
    """Return whether `value` is a text-classification pipeline, without importing transformers."""
    return any(kind.__name__ == "TextClassificationPipeline" for kind in type(value).__mro__)


def _pipeline_scores(row: Any) -> dict[Any, float] | None:
    """Return the scores by label if `row` is a transformers pipeline's answer for one text, and otherwise None."""
    if isinstance(row, Mapping) and isinstance(row.get("labels"), list) and "scores" in row:
        return dict(zip(row["labels"], row["scores"], strict=True))
    entries = row if isinstance(row, list) else [row]
    if all(isinstance(e, Mapping) and "score" in e and isinstance(e.get("label"), str | int) for e in entries):
        return {entry["label"]: entry["score"] for entry in entries}
    return None


def _in_order(row: Any, labels: list[Any], spec: ModelSpec) -> Any:
    """Return one text's probabilities. The labels that a pipeline leaves out share what remains equally."""
    if (scores := _pipeline_scores(row)) is None:
        return [row[label] for label in labels] if isinstance(row, Mapping) else row
    remedy = "Call the pipeline with top_k=None, and with softmax."
    if strays := scores.keys() - set(labels):
        raise InputError(f"gave the label {strays.pop()!r}, which is not among {labels}. {remedy}", path=spec.source)
    missing = len(labels) - len(scores)
    rest = max(1 - sum(scores.values()), 0) / missing if missing else 0
    if rest > min(scores.values()) + 1e-6:
        raise InputError(f"gave scores that are not probabilities. {remedy}", path=spec.source)
    if missing > 1:
        _warn_once(spec.source)
    # A little less, so that a tie still goes to the pipeline's label.
    return [scores.get(label, rest * (1 - 1e-5)) for label in labels]


@cache
def _warn_once(source: str) -> None:
    log.warning("%s scores only some labels, so the weights are rough. Call the pipeline with top_k=None.", source)


def import_from(where: str) -> ModuleType:
    """Return the module with this name or file path."""
    return _import_file(Path(where)) if where.endswith(".py") else importlib.import_module(where)


def _import_file(file: Path) -> ModuleType:
    packages: list[str] = []
    root = file.parent
    while (root / "__init__.py").is_file():
        packages.insert(0, root.name)
        root = root.parent
    # As when it runs as a script, the file can import its neighbours.
    if str(root) not in sys.path:
        sys.path.append(str(root))
    # Named by content, so that two projects may each have a model.py, and an edit is picked up.
    code = file.read_bytes()
    if packages:
        importlib.import_module(".".join(packages))
    name = ".".join([*packages, f"{file.stem}_{digest(str(file), code.hex())[:12]}"])
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

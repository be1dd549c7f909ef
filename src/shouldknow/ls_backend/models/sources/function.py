"""A Python function, named as `module:function`, from a list of texts to their probabilities."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import TextModel

_PROBE = "A short text."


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
        labels = list(function.labels) if hasattr(function, "labels") else _probe(function, spec)

    def classify(texts: list[str]) -> Any:
        rows = function(texts)
        return [[row[label] for label in labels] if isinstance(row, Mapping) else row for row in rows]

    files = [Path(module.__file__)] if module.__file__ else []
    return TextModel(identify(spec, labels, files, name, str(getattr(function, "version", ""))), spec, classify)


def _probe(function: Any, spec: ModelSpec) -> list[Any]:
    row = function([_PROBE])[0]
    if not isinstance(row, Mapping):
        cause = "does not name its labels. Return {label: probability} for each text, or set function.labels."
        raise InputError(cause, path=spec.source)
    # Sorted, as some classifiers list the most probable label first.
    return sorted(row, key=str)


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

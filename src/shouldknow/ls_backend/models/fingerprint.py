"""A model's version, and its labels under the names that the data uses."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.io.formats.base import Name
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.spec import ModelSpec

_NAMES = TypeAdapter(list[Name])


def identify(spec: ModelSpec, classes: Sequence[object], files: Iterable[Path], *extra: str) -> ModelInfo:
    """Return a model's version and its labels, renamed as `spec` says."""
    # As the readers do, so that a class 0 or True matches the label "0" or "true" in the data.
    labels = _NAMES.validate_python([c if isinstance(c, int | float) else str(c) for c in classes])
    for name in spec.rename:
        if name not in labels:
            cause = f"the model has no label {name!r} to rename. Its labels are: {', '.join(labels)}."
            raise InputError(cause, path=spec.source)
    renamed = tuple(spec.rename.get(label, label) for label in labels)
    if len(set(renamed)) < max(len(renamed), 2):
        cause = f"a model needs two or more labels that all differ, and this has: {', '.join(renamed)}."
        if len(renamed) == 1:
            cause += " Wrap a single score in a Python function that returns {label: probability} for two labels."
        raise InputError(cause, path=spec.source)
    return ModelInfo(digest(sorted(map(file_hash, files)), renamed, spec.markers, extra)[:12], renamed)


def file_hash(file: Path) -> str:
    """Return a file's SHA-256."""
    stat = file.stat()
    return _content(file, stat.st_size, stat.st_ctime_ns)


@lru_cache(maxsize=256)
def _content(file: Path, size: int, changed: int) -> str:
    """Return a file's hash. `size` and `changed` make a rewritten file miss the cache."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

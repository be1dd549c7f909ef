"""Explaining a file's items on the workers, for `--queue`. Importing this imports neither Redis nor the store."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shouldknow.ls_backend.distributed.workers import Workers
    from shouldknow.ls_backend.models import ModelSpec


def workers_for(spec: "ModelSpec | None", home: Path | str | None) -> AbstractContextManager["Workers | None"]:
    """Return a context with the workers that will explain this model, or with None if no model is given."""
    if spec is None:
        return nullcontext()
    from shouldknow.ls_backend.distributed.workers import Workers

    return Workers(spec, home)

"""The zero-shot model that a project can start with, before it has any labelled item."""

from pathlib import Path

from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import describe_invalid
from shouldknow.ls_backend.models.model_file import ZeroShotFile, write_model_file
from shouldknow.ls_config.scheme import ProjectFile
from shouldknow.ls_config.scheme.hypotheses import hypotheses_of

DEFAULT_NLI = "facebook/bart-large-mnli"
_COMMENT = """A zero-shot model: a text gets the label whose hypothesis follows from it best.
Reword each hypothesis as a short, plain statement. A label without one is chosen when no other holds."""


def write_zero_shot(project: ProjectFile, path: Path, *, targeted: bool = False) -> None:
    """Write a model file with a hypothesis for each of the project's labels, and its groups of entity types."""
    groups = [group.model_dump() for group in project.groups if project.filter_by_type]
    labels = hypotheses_of(project, targeted=targeted)
    try:
        file = ZeroShotFile.model_validate({"model": DEFAULT_NLI, "labels": labels, "groups": groups})
    except ValidationError as error:
        raise InputError(f"cannot be made from these labels: {describe_invalid(error)}", path=path) from None
    write_model_file(file, path, comment=_COMMENT)

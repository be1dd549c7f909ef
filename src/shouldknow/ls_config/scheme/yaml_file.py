"""Project files on disk."""

import json
from pathlib import Path

from shouldknow.analysis.io.files import writing
from shouldknow.analysis.io.yaml_documents import read_yaml
from shouldknow.ls_config.rendering import templates
from shouldknow.ls_config.scheme.model import ProjectFile

READY = {path.stem: path for path in sorted((Path(__file__).parent / "ready").glob("*.yaml"))}
"""The project files that ship with shouldknow, by name."""


def read_project_file(path: Path | str) -> ProjectFile:
    """Read a project file, or a ready one by its name."""
    found = READY.get(str(path), path) if not Path(path).is_file() else path
    return read_yaml(found, ProjectFile.model_validate, kind="a project file")


def write_project_file(file: ProjectFile, path: Path | str) -> None:
    """Write `file` with a comment on each setting."""
    with writing(path) as stream:
        stream.write(render_project_file(file))


def render_project_file(file: ProjectFile) -> str:
    """Return the text that `write_project_file` writes."""
    return templates.get_template("project.yaml.jinja").render(file=file, q=_quoted) + "\n"


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

"""Project files on disk."""

import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile, describe_invalid, writing
from shouldknow.ls_config.rendering import templates
from shouldknow.ls_config.scheme.model import ProjectFile

READY = {path.stem: path for path in sorted((Path(__file__).parent / "ready").glob("*.yaml"))}
"""The project files that ship with shouldknow, by name."""


class _Loader(yaml.BaseLoader):
    """Reads every scalar as text, so that labels such as `no` and `01` stay as they were typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in ("", "~", "null") else node.value


def read_project_file(path: Path | str) -> ProjectFile:
    """Read a project file, or a ready one by its name."""
    source = TextFile.read(READY.get(str(path), path) if not Path(path).is_file() else path)
    try:
        document = yaml.load(source.text, Loader=_Loader)
    except yaml.YAMLError as error:
        mark, problem = (
            getattr(error, "problem_mark", None),
            getattr(error, "problem", "a character is not allowed"),
        )
        cause = f"this is not valid YAML ({problem}). Put quotes around text that holds {{, : or #."
        raise InputError(cause, path=path, place=mark and f"line {mark.line + 1}") from None
    except RecursionError:
        raise InputError("is nested too deeply to be a project file.", path=path) from None
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if value is not None}
    try:
        return ProjectFile.model_validate(document)
    except ValidationError as error:
        line = _line_of(yaml.compose(source.text, Loader=_Loader), error.errors()[0]["loc"])
        raise InputError(describe_invalid(error), path=path, place=line) from None


def write_project_file(file: ProjectFile, path: Path | str) -> None:
    """Write `file` with a comment on each setting."""
    with writing(path) as stream:
        stream.write(templates.get_template("project.yaml.jinja").render(file=file, q=_quoted) + "\n")


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _line_of(node: yaml.Node | None, keys: tuple[int | str, ...]) -> str | None:
    line = None
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            anchor, node = next(((k, value) for k, value in node.value if k.value == key), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            anchor = node = node.value[key]
        else:
            break
        line = f"line {anchor.start_mark.line + 1}" if anchor else line
    return line

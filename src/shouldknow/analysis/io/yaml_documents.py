"""Reading a YAML file that a person wrote into a Pydantic model, with the line of whatever is wrong."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile, describe_invalid

T = TypeVar("T")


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


def read_yaml(path: Path | str, validate: Callable[[Any], T], *, kind: str) -> T:
    """Return what `validate` makes of the file, less its keys without a value. `kind` says what it should be."""
    source = TextFile.read(path)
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
        raise InputError(f"is nested too deeply to be {kind}.", path=path) from None
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if value is not None}
    try:
        return validate(document)
    except ValidationError as error:
        line = _line_of(yaml.compose(source.text, Loader=_Loader), error.errors()[0]["loc"])
        raise InputError(describe_invalid(error), path=path, place=line) from None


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

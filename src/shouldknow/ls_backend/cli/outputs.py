"""The guard around every command that has `--out`: it is refused at once if it would write over an input."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.inputs import check_outputs, protecting

_REPORT = (
    "report.html",
    "summary.json",
    "items.jsonl",
    "flags.csv",
    "risks.jsonl",
    "to_highlight.jsonl",
    "suite.jsonl",
)
_MODEL = [
    "shouldknow.json",
    "selector",
    "classifier",
    "config.json",
    "repair.json",
    "*.safetensors",
    "*.bin",
    "*.model",
]
_MODEL += ["tokenizer*", "vocab*.json", "vocab.txt", "merges.txt", "special_tokens_map.json", "added_tokens.json"]
FOLDERS = {
    "diagnose": _REPORT,
    "report": _REPORT,
    "compare": ("comparison.html", "comparison.json"),
    "curve": ("curve.html", "curve.json"),
    "train": _MODEL,
    "repair": _MODEL,
    "copy": _MODEL,
}
"""What each command writes, where its `--out` is a folder. The writers refuse the rest, but only after the work."""
_OUTPUTS = ("out", "examples")
_NOT_INPUTS = (*_OUTPUTS, "to", "explainer", "sheet", "encoding", "format")


def guard_commands(app: typer.Typer) -> None:
    """Put the guard around each command of `app` and its groups."""
    for command in app.registered_commands:
        command.callback = command.callback and _guarded(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            guard_commands(group.typer_instance)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        if not (given := [arguments[name] for name in _OUTPUTS if arguments.get(name) is not None]):
            return command(**arguments)
        try:
            inputs, names = list(_inputs(arguments)), FOLDERS.get(command.__name__, ())
            outputs = [path for out in given for path in _written(out, names)]
        except OSError as error:
            raise InputError(f"cannot be used ({error.strerror}). Check the path.", path=error.filename) from None
        with protecting(inputs):
            check_outputs(outputs)
            return command(**arguments)

    return run


def _written(out: Path, names: Iterable[str]) -> list[Path]:
    return [path for name in names for path in out.glob(name)] if out.is_dir() else [out]


def _inputs(arguments: Mapping[str, Any]) -> Iterator[Path]:
    """Yield every file that an argument may name. A folder of texts is left to its reader, which knows its files."""
    for name, given in arguments.items():
        for value in () if name in _NOT_INPUTS else given if isinstance(given, list) else [given]:
            if isinstance(value, Path) and not value.is_dir():
                yield value
            elif type(value) is str and value:
                from shouldknow.ls_backend.models import ModelSpec

                source = ModelSpec(source=value).resolved().source
                for path in filter(Path.is_absolute, map(Path, (source, source.rpartition(":")[0]))):
                    yield from (p for pattern in _MODEL for p in path.glob(pattern)) if path.is_dir() else [path]
    if "home" in arguments and arguments.get("queue", True):
        from shouldknow.ls_backend.settings import Settings

        yield from Settings.given(home=arguments["home"]).stored()

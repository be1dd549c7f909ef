"""The options that say how to read data, which every command that reads data takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from shouldknow.analysis.io.decoding import AUTO
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.formats.registry import FORMATS
from shouldknow.ls_backend.cli.options import READING, pairs


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False, rich_help_panel=READING)


def _reader(
    *,
    column: Annotated[
        list[str] | None, _option("ROLE=NAME", "A table's column for a role, as in text=Review. Repeatable.")
    ] = None,
    sheet: Annotated[str | None, _option("NAME", "Of an Excel workbook.")] = None,
    encoding: Annotated[str, _option("NAME", "Of files that are not Unicode, such as cp1252 or gbk.")] = AUTO,
    format: Annotated[str | None, _option("NAME", f"In place of detection: {', '.join(FORMATS)}.")] = None,
    labeling_config: Annotated[Path | None, _option("FILE", "The XML of the project that an export is of.")] = None,
) -> DataReader:
    columns = {role.lower(): name for role, name in pairs(column, "--column", "text=Review").items()}
    return DataReader(
        ReadOptions(
            columns=columns, sheet=sheet, encoding=encoding or AUTO, format=format, labeling_config=labeling_config
        )
    )


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its keyword parameter `reader`."""
    options, signature = inspect.signature(_reader).parameters, inspect.signature(command)
    parameters = [*(p for p in signature.parameters.values() if p.name != "reader"), *options.values()]

    @wraps(command)
    def run(**arguments: Any) -> None:
        reader = _reader(**{name: arguments.pop(name) for name in options})
        command(**arguments, reader=reader)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run

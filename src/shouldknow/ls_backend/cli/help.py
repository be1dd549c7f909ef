"""How `--help` looks: values in words rather than as Python's types."""

import re
from functools import partial
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_VALUES = {"bool": "", "int": "N", "float": "NUMBER", "str": "TEXT", "path": "PATH"}


def _value_of(parameter: Any, ctx: Any) -> str:
    shown = str(type(parameter).display_type_rich(parameter, ctx) or "")
    if not (kind := re.fullmatch(r"<(?:list\[)?(.*?)(?: range)?]?>(?:\.\.\.)?", shown)):
        return shown
    if parameter.param_type_name == "argument":
        return ""
    return _VALUES.get(kind[1].lower(), kind[1].replace("|", " | "))


class _PlainValues:
    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            parameter.display_type_rich = partial(_value_of, parameter)
            # A refusal names the range.
            parameter._get_number_range_help_str = lambda: None
        return parameters


class _Command(_PlainValues, TyperCommand):
    pass


class PlainGroup(_PlainValues, TyperGroup):
    pass


def use_plain_values(app: typer.Typer) -> None:
    """Have each command of `app` and its groups name its values in words."""
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        group.cls = PlainGroup
        if group.typer_instance:
            use_plain_values(group.typer_instance)

"""Checking a public function's arguments against its annotations."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import is_dataclass
from functools import cache, wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, GetPydanticSchema, TypeAdapter, ValidationError

from shouldknow.analysis.core.errors import ArgumentError
from shouldknow.analysis.core.wording import shortened
from shouldknow.analysis.io.formats.base import Name

P = ParamSpec("P")
R = TypeVar("R")

Seed = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
_Scalar = Annotated[Name, BeforeValidator(lambda value: value.item() if isinstance(value, np.generic) else value)]
Ids = Annotated[Collection[str], GetPydanticSchema(lambda _, schema: schema(set[_Scalar]))]
Names = Mapping[_Scalar, _Scalar]
"""From labels or roles to other names. A class or a column may be a number."""


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Have `function` raise `ArgumentError` for an argument that is missing, unknown or not of its type."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            takes = ", ".join(name for name in signature.parameters if name != "self")
            raise ArgumentError(f"{function.__name__}(): {error}. It takes: {takes or 'nothing'}.") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _valid(value, signature.parameters[name], function.__name__)
        return function(*bound.args, **bound.kwargs)

    return call


def _valid(value: Any, parameter: inspect.Parameter, function: str) -> Any:
    kind = parameter.annotation
    if kind in (parameter.empty, Any) or Any in get_args(kind) or value is parameter.default:
        return value
    if isinstance(kind, type) and (is_dataclass(kind) or inspect.isabstract(kind)):
        if isinstance(value, kind):
            return value
        problem = f"It takes a value of type {kind.__name__}"
    else:
        try:
            return _adapter(kind).validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(value, Mapping) and first["loc"] and first["loc"][0] in value:
                key = ".".join(map(str, first["loc"]))
                raise ArgumentError(f"{function}(): in {parameter.name}, {key}: {first['msg']}.") from None
            problem = first["msg"]
    shown = (
        shortened(repr(value), 60) if isinstance(value, str | int | float | None) else f"of type {type(value).__name__}"
    )
    raise ArgumentError(f"{function}(): {parameter.name} cannot be {shown}. {problem}.")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a union, since a model on its own may not be given a configuration.
    return TypeAdapter(Annotated[kind, None], config=ConfigDict(arbitrary_types_allowed=True))

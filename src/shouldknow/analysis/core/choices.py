"""The base of the settings that a program builds by hand."""

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError

from shouldknow.analysis.core.errors import ArgumentError


class Choices(BaseModel):
    """Frozen settings. A wrong argument to the constructor is an `ArgumentError`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    if not TYPE_CHECKING:

        def __init__(self, /, *positional: Any, **choices: Any) -> None:
            name, takes = type(self).__name__, f"It takes, by name: {', '.join(type(self).model_fields)}."
            if positional:
                raise ArgumentError(f"{name}() takes no argument by position. {takes}")
            try:
                super().__init__(**choices)
            except ValidationError as error:
                problem = error.errors()[0]
                advice = f" {takes}" if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1 else ""
                key = ".".join(map(str, problem["loc"]))
                raise ArgumentError(f"{name}(): {key}: {problem['msg']}.{advice}") from error

        # Otherwise pydantic would call it for a part of a file too, whose reader says where the fault lies.
        __init__.__pydantic_base_init__ = True

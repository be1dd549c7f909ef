"""The base of the settings that a program builds by hand."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from shouldknow.analysis.core.errors import ArgumentError


class Choices(BaseModel):
    """Frozen settings. A wrong argument to the constructor is an `ArgumentError`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    if not TYPE_CHECKING:

        def __new__(cls, *positional: Any, **_: Any) -> Self:
            if positional:
                raise ArgumentError(f"{cls.__name__}() takes its arguments by name: {', '.join(cls.model_fields)}.")
            return super().__new__(cls)

        def __init__(self, /, **choices: Any) -> None:
            try:
                super().__init__(**choices)
            except ValidationError as error:
                kind, problem = type(self), error.errors()[0]
                key, cause = ".".join(map(str, problem["loc"])), problem["msg"]
                if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
                    cause = f"there is no such argument. It takes: {', '.join(kind.model_fields)}"
                raise ArgumentError(f"{kind.__name__}(): {key}: {cause}.") from error

        # Otherwise pydantic would call it for a part of a file too, whose reader says where the fault lies.
        __init__.__pydantic_base_init__ = True

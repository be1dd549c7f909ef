"""The errors that a user can act on. Each message says what failed, why, and what to do."""

from collections.abc import Iterable
from pathlib import Path


class ShouldKnowError(Exception):
    """Base of every error that the command line reports without a traceback."""


class InputError(ShouldKnowError):
    """A file, setting or argument cannot be used as it is."""

    def __init__(self, cause: str, *, path: Path | str | None = None, place: str | None = None) -> None:
        where = ", ".join(str(part) for part in (path, place) if part)
        super().__init__(f"{where}: {cause}" if where else cause)
        self.cause, self.path, self.place = cause, path, place


class ArgumentError(InputError, TypeError, ValueError):
    """A function of the Python API was called wrongly. Code that expects Python's own errors catches it too."""


class ServiceError(ShouldKnowError):
    """Label Studio, Redis or the store refused, or could not be reached."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not among those `known`, which it lists."""
    return InputError(f"There is no {kind} called {name!r}. Choose from: {', '.join(known)}.")

"""Failures in code that is not ours, put into a line that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from shouldknow.analysis.core.errors import InputError, ShouldKnowError


@contextmanager
def blaming(source: str, *, remedy: str, failure: str = "cannot be loaded") -> Iterator[None]:
    """Turn any error in the block into an `InputError` that names `source` and the remedy."""
    try:
        yield
    except ShouldKnowError:
        raise
    except Exception as error:
        # A user's function can raise anything, and the tokenizers library raises bare Exception.
        reason = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:160].rstrip(".: ")
        raise InputError(f"{failure} ({reason}). {remedy}", path=source) from error

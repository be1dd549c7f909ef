"""The record of which files are inputs, so that no writer replaces one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from shouldknow.analysis.core.errors import InputError

_Inputs = dict[tuple[int, ...], Path]
_of_command: ContextVar[_Inputs] = ContextVar("inputs")
_of_process: _Inputs = {}


def _identity(path: Path) -> tuple[int, ...]:
    """Return what is the same under every name and link of a file, until it changes. Empty if it is no file."""
    # os.path, unlike pathlib, answers False for a name that is too long or is not ours to read.
    if not os.path.isfile(path):  # noqa: PTH113
        return ()
    found = path.stat()
    return found.st_dev, found.st_ino, found.st_mtime_ns


def _files(paths: Iterable[Path]) -> Iterator[tuple[tuple[int, ...], Path]]:
    for path in paths:
        inside = path.rglob("*") if os.path.isdir(path) else [path]  # noqa: PTH112
        yield from ((identity, file) for file in inside if (identity := _identity(file)))


@contextmanager
def protecting(paths: Iterable[Path]) -> Iterator[None]:
    """Keep the block from writing over these files and folders, and over any file that it reads."""
    token = _of_command.set(dict(_files(paths)))
    try:
        yield
    finally:
        _of_command.reset(token)


def note_input(path: Path) -> None:
    """Record that a file was read."""
    if identity := _identity(path):
        _of_command.get(_of_process)[identity] = path


def forget_input(path: Path) -> None:
    """Allow a file that was read to be replaced, by a writer that keeps all it holds."""
    _of_command.get(_of_process).pop(_identity(path), None)


def check_outputs(paths: Iterable[Path], *, named: bool = False) -> None:
    """Raise `InputError` if replacing these files and folders would lose an input.

    Outside `protecting`, a program may replace a file that it has read, if it has `named` that very file.
    """
    inputs = _of_command.get({} if named else _of_process)
    for identity, file in _files(paths) if inputs else ():
        if source := inputs.get(identity):
            alias = "" if source.absolute() == file.absolute() else f" (as {source})"
            raise InputError(f"is an input{alias}, and would be written over. Choose another place.", path=file)

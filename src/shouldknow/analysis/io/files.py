"""Reading files as people save them, and writing them whole or not at all."""

import io
import json
import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.wording import shortened
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.decoding import NOT_TEXT, find_encoding
from shouldknow.analysis.io.inputs import check_outputs, note_input
from shouldknow.analysis.io.json_stream import TOO_LONG, JsonStream
from shouldknow.analysis.io.parquet import parquet_records

Parsed = TypeVar("Parsed", bound=BaseModel)

_PIECE = 2**16
_CONTAINERS = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_OUR_KEYS = frozenset({"shouldknow", "shouldknow_huggingface", "judgments"})
_JSON_START = re.compile(r'\{|\[\s*([\[\]{"\d]|$)')
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextFile:
    """A text file that is read a piece at a time, and the means to say where in it something is wrong."""

    path: Path
    encoding: str = "utf-8"
    held: bytes | None = None
    """The content of a pipe, which can be read only once."""
    container: str = ""
    """`xlsx`, `parquet` or `DataFrame` for such a source, which has no lines of text."""
    account: Account = field(default_factory=Account, compare=False)

    @classmethod
    def read(cls, path: Path | str, encoding: str | None = None) -> "TextFile":
        """Open a user's file and settle its encoding. `encoding` is the value of `--encoding`, where that applies."""
        path = Path(path)
        try:
            note_input(path)
            source = cls(path, held=None if path.is_file() else path.read_bytes())
            with source.open_bytes() as stream:
                start = stream.read(_PIECE)
            if container := _CONTAINERS.get(start[:4]):
                return replace(source, container=container)
            is_json = _JSON_START.match(start.decode("latin-1").lstrip()) is not None
            source = replace(source, encoding=find_encoding(source.open_bytes, path, encoding, is_json=is_json))
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). Check the path.", path=path) from None
        if not source.first_lines:
            raise InputError("the file is empty. Give a file with at least one item.", path=path)
        return source

    def log_read(self, format: str, counts: str) -> str:
        """Log and return the one line that says how this file was read. It warns if anything was left out."""
        account = self.account
        how = " in ".join(filter(None, (format, account.table, "" if "utf-8" in self.encoding else self.encoding)))
        roles = ", ".join(f"{role}={shortened(' '.join(name.split()), 40)}" for role, name in account.roles.items())
        line = f"{self.path}: read as {how}{f' ({roles})' if roles else ''}: {counts}."
        if account.left_out:
            line += f" Left out {'; '.join(account.omissions())}."
        log.log(logging.WARNING if account.left_out else logging.INFO, "%s", line)
        return line

    def open_bytes(self) -> IO[bytes]:
        return self.path.open("rb") if self.held is None else io.BytesIO(self.held)

    def open(self, *, newline: str | None = "") -> IO[str]:
        """Open the text, by default with its line ends as they are."""
        if self.container:
            raise InputError(NOT_TEXT, path=self.path)
        return io.TextIOWrapper(self.open_bytes(), self.encoding, newline=newline)

    @property
    def text(self) -> str:
        with self.open() as stream:
            return stream.read()

    @cached_property
    def first_lines(self) -> list[str]:
        """The starts of the first lines that hold something, to tell the format by."""
        if self.container:
            return [""]
        with self.open() as stream:
            starts = iter(partial(stream.readline, _PIECE), "")
            return list(islice((line for line in starts if line.strip()), limits.HEADER_WITHIN_ROWS))

    @cached_property
    def head(self) -> str:
        return "".join(self.first_lines).lstrip()

    @property
    def is_json(self) -> bool:
        return _JSON_START.match(self.head) is not None

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first object of a JSON file, or row of a Parquet file made from ours. Empty for any other file."""
        if not (self.is_json or self.container == "parquet"):
            return {}
        _, first = next(self.json_records(), (None, None))
        # Other people's Parquet files share keys with JSON formats, but not their conventions.
        if not isinstance(first, dict) or (self.container and _OUR_KEYS.isdisjoint(first)):
            return {}
        return first

    def raw_lines(self) -> Iterator[str]:
        with self.open() as stream:
            for number, line in enumerate(iter(partial(stream.readline, limits.RECORD_CHARACTERS + 1), ""), 1):
                if len(line) > limits.RECORD_CHARACTERS:
                    raise InputError(TOO_LONG, path=self.path, place=f"line {number}")
                yield line

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that hold something, with their numbers."""
        return ((n, line.rstrip("\r\n")) for n, line in enumerate(self.raw_lines(), 1) if not line.isspace())

    def json_records(self) -> Iterator[tuple[str, Any]]:
        """Yield the values of a JSON array, of JSON lines or of a Parquet file's rows, each with its place."""
        if self.container == "parquet":
            with self.open_bytes() as raw:
                yield from parquet_records(raw, self.path)
        else:
            with self.open(newline=None) as stream:
                yield from JsonStream(stream, self.path).records()

    def records(self, model: type[Parsed]) -> Iterator[tuple[str, Parsed]]:
        for place, record in self.json_records():
            with self.at(place):
                parsed = model.model_validate(record)
            yield place, parsed

    def at(self, place: str | None) -> "_Placed":
        """Return a context that adds this file and `place` to whatever its block finds wrong."""
        return _Placed(self.path, place)


@dataclass(slots=True)
class _Placed:
    """Entered once for each record, where a generator would cost several times as much."""

    path: Path
    place: str | None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        if isinstance(error, InputError):
            # An error that names another file, such as a document that this one refers to, keeps its words.
            cause = error.cause if error.path in (None, self.path) else str(error)
            InputError.__init__(error, cause, path=self.path, place=self.place)
        elif isinstance(error, ValidationError):
            raise InputError(describe_invalid(error), path=self.path, place=self.place) from None


def describe_invalid(error: ValidationError) -> str:
    """Return pydantic's first complaint, in the words of the file."""
    problem = error.errors()[0]
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{key!r} is missing. Add it."
    if problem["type"] == "extra_forbidden":
        return f"{key!r} is not a known key. Check its spelling."
    if problem["type"] == "model_type":
        message = "expected an object with named keys"
    elif "recursion" in problem["type"]:
        message = "it is nested too deeply to be data"
        key = key.split(".")[0]
    else:
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        message = message[0].lower() + message[1:]
    return f"in {key!r}, {message}." if key else f"{message}."


_drafts: dict[Path, int] = {}
"""What is being written, with the id of the writing process, which a forked child does not share."""


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error}). Choose another place."
        raise InputError(cause, path=path) from None


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """Yield an unused name next to `path`, which is removed afterwards."""
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.part"
    _drafts[draft] = os.getpid()
    try:
        with _naming_failure(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
    finally:
        _discard(draft)
        del _drafts[draft]


def discard_drafts() -> None:
    """Remove whatever this process has not finished writing, before a signal ends it."""
    for draft, writer in list(_drafts.items()):
        if writer == os.getpid():
            _discard(draft)


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    elif draft.exists():
        draft.unlink()


@contextmanager
def writing_bytes(path: Path | str, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a stream that becomes `path` only if the block ends well."""
    path = Path(path)
    if path.is_dir():
        raise InputError("is a folder. Name a file.", path=path)
    if path.is_char_device() or path.is_fifo():
        with _naming_failure(path), path.open("wb") as stream:
            yield stream
        return
    check_outputs([path], named=True)
    path = path.resolve() if path.is_symlink() else path
    with _beside(path) as draft:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
        # Again, for what the block has read.
        check_outputs([path], named=True)
        draft.replace(path)


@contextmanager
def writing(path: Path | str, *, private: bool = False) -> Iterator[IO[str]]:
    """Yield a UTF-8 text stream that becomes `path` only if the block ends well."""
    with writing_bytes(path, private=private) as raw, io.TextIOWrapper(raw, "utf-8", newline="") as stream:
        yield stream


@contextmanager
def writing_folder(path: Path | str) -> Iterator[Path]:
    """Yield a scratch folder whose entries move into `path` only if the block ends well. Others there stay."""
    path = Path(path).resolve()
    if path.exists() and not path.is_dir():
        raise InputError("is a file. Name a folder.", path=path)
    with _beside(path / "draft" if path.exists() else path) as draft:
        draft.mkdir()
        yield draft
        if not path.exists():
            draft.rename(path)
            return
        check_outputs(path / entry.name for entry in draft.iterdir())
        for entry in draft.iterdir():
            if (path / entry.name).is_dir():
                shutil.rmtree(path / entry.name)
            entry.replace(path / entry.name)


def json_text(value: Any) -> str:
    """Return `value` as valid JSON on one line. NaN and infinity, which JSON lacks, become null."""
    try:
        return _encode(value)
    except (TypeError, ValueError):
        return _encode(to_jsonable_python(value, inf_nan_mode="null"))


def write_json_lines(stream: IO[str], records: Iterable[Any]) -> None:
    """Write each record as one line of JSON."""
    for record in records:
        stream.write(json_text(record) + "\n")

"""Reading files as people save them, and writing them whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from shouldknow.analysis.errors import InputError


@dataclass(frozen=True)
class Source:
    """The text of a file, and the means to say where in it something is wrong."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path | str) -> "Source":
        path = Path(path)
        try:
            raw = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). Check the path.", path=path) from None
        text = _decode(raw)
        if text is None or "\0" in text:
            raise InputError("is not a text file. Save it as UTF-8.", path=path)
        if not text.strip():
            raise InputError("the file is empty. Give a file with at least one item.", path=path)
        return cls(path, text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that hold something, with their numbers."""
        # Not splitlines: JSON strings may hold separators such as U+2028 unescaped.
        separator = "\n" if "\n" in self.text else "\r"
        return ((n, line) for n, line in enumerate(self.text.split(separator), 1) if line.strip())

    def json_records(self) -> Iterator[tuple[str, Any]]:
        """The values of a JSON array, or of a file with one value after another, each with its place."""
        if self.text.lstrip().startswith("["):
            for number, record in enumerate(self._parse(self.text), 1):
                yield f"item {number}", record
        elif next(self.lines())[1].strip() == "{":
            yield "line 1", self._parse(self.text)
        else:
            for number, line in self.lines():
                yield f"line {number}", self._parse(line, line=number)

    @contextmanager
    def at(self, place: str | None) -> Iterator[None]:
        """Add this file and `place` to whatever the block finds wrong."""
        try:
            yield
        except InputError as error:
            raise InputError(error.cause, path=self.path, place=place) from None
        except ValidationError as error:
            raise InputError(describe_invalid(error), path=self.path, place=place) from None

    def _parse(self, text: str, *, line: int | None = None) -> Any:
        place = f"line {line or 1}"
        try:
            value = json.loads(text)
            if "\\ud" in text or "\\uD" in text:
                json.dumps(value, ensure_ascii=False).encode()
            return value
        except json.JSONDecodeError as error:
            place = f"line {line or error.lineno}"
            cause = f"this is not valid JSON ({error.msg}, column {error.colno}). Correct it and try again."
        except RecursionError:
            cause = "the JSON is nested too deeply to be data. Check that this is the right file."
        except UnicodeEncodeError:
            cause = "a text holds half of an emoji (a lone surrogate). Remove it or restore the other half."
        except ValueError:
            cause = "a number is too long to be data. Check that this is the right file."
        raise InputError(cause, path=self.path, place=place)


def _decode(raw: bytes) -> str | None:
    for encoding in (json.detect_encoding(raw), "cp1252"):
        try:
            return raw.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def describe_invalid(error: ValidationError) -> str:
    """Pydantic's first complaint, in the words of the file."""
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


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """An unused name next to `path`, removed afterwards, with file errors put into plain words."""
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error}). Choose another place."
        raise InputError(cause, path=path) from None
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


@contextmanager
def writing(path: Path | str, *, private: bool = False) -> Iterator[IO[str]]:
    """A stream that becomes `path` only if the block ends well."""
    path = Path(path)
    if path.is_dir():
        raise InputError("is a folder. Name a file.", path=path)
    if path.is_char_device() or path.is_fifo():
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    path = path.resolve() if path.is_symlink() else path
    with _beside(path) as draft:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            yield stream
        draft.replace(path)


@contextmanager
def writing_folder(path: Path | str) -> Iterator[Path]:
    """A scratch folder whose entries move into `path` only if the block ends well. Others there stay."""
    path = Path(path).resolve()
    if path.exists() and not path.is_dir():
        raise InputError("is a file. Name a folder.", path=path)
    with _beside(path / "draft" if path.exists() else path) as draft:
        draft.mkdir()
        yield draft
        if not path.exists():
            draft.rename(path)
            return
        for entry in draft.iterdir():
            if (path / entry.name).is_dir():
                shutil.rmtree(path / entry.name)
            entry.replace(path / entry.name)


def write_json_lines(stream: IO[str], records: Iterable[Any]) -> None:
    for record in records:
        stream.write(json.dumps(record, ensure_ascii=False) + "\n")

"""JSON read one record at a time, from an array or from values that follow each other."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError

TOO_LONG = f"one record has over {limits.RECORD_CHARACTERS:,} characters. Check that this is the right file."
_TOO_DEEP = (
    f"the JSON is nested too deeply to be data (over {limits.NESTING} levels). Check that this is the right file."
)
_PIECE = 2**20
_LONGEST_TOKEN = 16
"""Characters. An error this near the end of what has been read may be only a token cut in two."""
_VISIBLE = re.compile(r"\S")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_decode = json.JSONDecoder().raw_decode


class JsonStream:
    """Built on the standard decoder, because ijson names no line and turns half an emoji into a "?" silently."""

    def __init__(self, stream: IO[str], path: Path) -> None:
        self._stream, self._path = stream, path
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def records(self) -> Iterator[tuple[str, Any]]:
        number = 0
        while first := self._peek():
            if first != "[":
                yield self._place(self._at), self._value()
                continue
            self._at += 1
            while self._peek() != "]":
                number += 1
                yield f"item {number}", self._value()
                if self._peek() == ",":
                    self._at += 1
                elif self._peek() != "]":
                    raise self._invalid("Expecting ',' or ']'", self._at)
            self._at += 1

    def _peek(self) -> str:
        """Move to the next character that is not a space, and give it. Empty at the end."""
        while not (found := _VISIBLE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _read_more(self) -> bool:
        pending = len(self._text) - self._at
        if pending > limits.RECORD_CHARACTERS:
            raise self._error(TOO_LONG)
        piece = self._stream.read(max(_PIECE, min(pending, limits.RECORD_CHARACTERS + 1 - pending)))
        if piece:
            self._place(self._at)
            self._text, self._at, self._counted = self._text[self._at :] + piece, 0, 0
        return bool(piece)

    def _value(self) -> Any:
        try:
            value, end = _decode(self._text, self._at)
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
            if cut and self._read_more():
                return self._value()
            raise self._invalid(error.msg, error.pos) from None
        except RecursionError:
            raise self._error(_TOO_DEEP) from None
        except ValueError:
            raise self._error("a number is too long to be data. Check that this is the right file.") from None
        self._check(value, self._text[self._at : end])
        self._at = end
        return value

    def _check(self, value: Any, written: str) -> None:
        if written.count("[") + written.count("{") > limits.NESTING and too_deep(value):
            raise self._error(_TOO_DEEP)
        if _SURROGATE.search(written):
            try:
                json.dumps(value, ensure_ascii=False).encode()
            except UnicodeEncodeError:
                cause = "a text holds half of an emoji (a lone surrogate). Remove it or restore the other half."
                raise self._error(cause) from None

    def _place(self, position: int) -> str:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return f"line {self._line}"

    def _error(self, cause: str) -> InputError:
        return InputError(cause, path=self._path, place=self._place(self._at))

    def _invalid(self, problem: str, position: int) -> InputError:
        # A line that breaks off is noticed only on the next one.
        self._at += (
            len(self._text[self._at : position].rstrip()) if self._starts_line(position) else position - self._at
        )
        column = self._at - self._text.rfind("\n", 0, self._at)
        return self._error(f"this is not valid JSON ({problem}, column {column}). Correct it and try again.")

    def _starts_line(self, position: int) -> bool:
        return self._text[position - 1 : position] == "\n"


def too_deep(value: Any) -> bool:
    """Return whether lists and objects are nested beyond the limit."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        inside = (part for whole in level for part in (whole.values() if isinstance(whole, dict) else whole))
        if not (level := [part for part in inside if type(part) in (dict, list)]):
            return False
    return True

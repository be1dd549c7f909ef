"""Finds the encoding of a text file."""

import codecs
import io
import json
import logging
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from shouldknow.analysis.core.errors import InputError

AUTO = "auto"
NOT_TEXT = "is not a text file. Save it as UTF-8 or, for a table, as .xlsx."
_PIECE = 2**16
_SAMPLE_LINES = 2_000
_NOT_ASCII_WORD = re.compile(r"\w{0,12}[^\x00-\x7f]{1,12}\w{0,12}")
_AS_NUL = "shouldknow-nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", getattr(error, "end", 0)))
log = logging.getLogger(__name__)

Opener = Callable[[], IO[bytes]]


def find_encoding(open_bytes: Opener, path: Path, named: str | None, *, is_json: bool) -> str:
    """Return the encoding that decodes the whole file: Unicode, or else the named one, or else chardet's guess.

    `named` is the value of `--encoding`, or None for a file to which that flag does not apply.
    """
    with open_bytes() as stream:
        unicode = json.detect_encoding(stream.read(4))
    line = _first_bad_line(open_bytes, unicode)
    remedy = "save the file as UTF-8" if named is None else "name the encoding with --encoding"
    if named and named != AUTO:
        # One flag serves all the files of a command, so it must not garble those that are Unicode.
        if line is None and (unicode != "utf-8" or _sample(open_bytes)):
            return unicode
        encoding = unicode if _codec(named).startswith("utf") and line is None else _codec(named)
    elif line is None:
        return unicode
    else:
        encoding = unicode if is_json or unicode != "utf-8" else _guess(_sample(open_bytes), path)
    if bad := _first_bad_line(open_bytes, encoding):
        cause = f"a byte here is not text in {encoding.removesuffix('-sig')}. Correct it, or {remedy}."
        raise InputError(cause, path=path, place=f"line {bad}")
    if named in (None, AUTO):
        words = dict.fromkeys(_NOT_ASCII_WORD.findall(_sample(open_bytes).decode(encoding, "replace")))
        log.warning(
            "%s, line %d: this is not UTF-8, so the whole file was read as %s, which gives %s. "
            "If that is wrong, correct the line or %s.",
            *(path, line, encoding, ", ".join(map(repr, islice(words, 4))), remedy),
        )
    return encoding


def _codec(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding called {name!r}. Try one such as utf-8, cp1252 or gbk.") from None


def _first_bad_line(open_bytes: Opener, encoding: str) -> int | None:
    """Return the number of the first line with a NUL or a byte that does not decode."""
    line = 1
    with io.TextIOWrapper(open_bytes(), encoding, _AS_NUL) as stream:
        try:
            for piece in iter(partial(stream.read, _PIECE), ""):
                if "\0" in piece:
                    return line + piece.count("\n", 0, piece.index("\0"))
                line += piece.count("\n")
        except UnicodeError:
            return line
    return None


def _sample(open_bytes: Opener) -> bytes:
    """Return the first lines that are not ASCII, which may lie deep in the file."""
    with open_bytes() as stream:
        lines = iter(partial(stream.readline, _PIECE), b"")
        return b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))


def _guess(sample: bytes, path: Path) -> str:
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        sample, ignore_threshold=True, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    # A few words cannot tell the Latin code pages apart, and this one is by far the commonest.
    best = max(guesses, key=lambda g: 2.5 * g["confidence"] + 0.01 if g["encoding"] == "cp1252" else g["confidence"])
    if best["encoding"] is None:
        raise InputError(NOT_TEXT, path=path)
    return best["encoding"]

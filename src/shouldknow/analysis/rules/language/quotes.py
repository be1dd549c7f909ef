"""Cutting an explanation into quoted phrases and single words, whatever quotation marks it uses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

_DOUBLE, _SINGLE = r"""["“”„‟«»「」『』＂″]|``|''|‘‘|’’""", r"""['‘’‚`´‹›′]"""
_LETTER = r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{N}]"
# A single mark may be an apostrophe, so it opens only before a word and closes only after one.
_OPENERS = regex.compile(_DOUBLE), regex.compile(rf"(?<!{_LETTER}|[$>]){_SINGLE}")
_CLOSERS = regex.compile(_DOUBLE), regex.compile(rf"{_SINGLE}(?!{_LETTER})")
PLACEHOLDER = r"\$ ?[Tt] ?\$|[<\[{]/?(?i:s|o|e1|e2|subj|obj|subject|object)[>\]}]|\b(?:SUBJ|OBJ)(?:ECT)?(?:-[A-Z_]+)?\b"
_WORD = regex.compile(rf"{PLACEHOLDER}|[\p{{L}}\p{{M}}]+(?=n['’]t\b)|n['’]t\b|(?i:e|entity|arg)[12]\b"
                      r"|\d+(?:st|nd|rd|th)?|[\p{L}\p{M}]+|\S")  # fmt: skip


@dataclass(frozen=True)
class Piece:
    text: str
    start: int
    end: int
    quoted: bool = False


def pieces_of(explanation: str, occurs: Callable[[str], bool]) -> Iterator[Piece]:
    """Split a text into quotations and the rest. `occurs` tells the item's phrases, which settles an unclear end."""
    position = 0
    while word := _WORD.search(explanation, position):
        piece = _quotation(explanation, word.start(), occurs) or Piece(word[0], *word.span())
        position = piece.end
        yield piece


def _quotation(explanation: str, start: int, occurs: Callable[[str], bool]) -> Piece | None:
    matched: list[Piece] = []
    mismatched: list[Piece] = []
    for family, opener in enumerate(_OPENERS):
        if opened := opener.match(explanation, start):
            for other, closer in enumerate(_CLOSERS):
                closings = closer.finditer(explanation, opened.end() + 1, overlapped=True)
                found = (Piece(explanation[opened.end() : c.start()].strip(), start, c.end(), True) for c in closings)
                nearest = [piece for piece, _ in zip(found, range(3), strict=False) if piece.text]
                (matched if other == family else mismatched).extend(nearest)
    candidates = matched + mismatched
    return next((piece for piece in candidates if occurs(piece.text)), candidates[0] if candidates else None)

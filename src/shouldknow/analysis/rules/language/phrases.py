"""From the text inside quotation marks to the thing that a rule looks for."""

from difflib import SequenceMatcher

import regex

from shouldknow.analysis.rules.forms import Chain, Mark, Phrase, Thing
from shouldknow.analysis.rules.language.naming import role_of_placeholder
from shouldknow.analysis.rules.language.quotes import PLACEHOLDER
from shouldknow.analysis.rules.passage import Passage, tokens_of

_PLACEHOLDER = regex.compile(rf"({PLACEHOLDER}|\b[XY]\b)")
_EDGES = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")
_ALIKE = 0.8


def thing_quoted(text: str, passage: Passage, *, respell: bool) -> Thing:
    """Return a phrase, or a chain if it holds placeholders, as "SUBJ , who founded OBJ" does."""
    split = _PLACEHOLDER.split(text) if passage.instance.subject else [text]
    if len(split) == 1 or (passage.find(text) and not regex.search(PLACEHOLDER, text)):
        return _phrase(text, passage, respell)
    parts = tuple(
        (Mark.OBJECT if part == "Y" else role_of_placeholder(part)) if odd % 2 else _phrase(part, passage, respell)
        for odd, part in enumerate(split)
        if tokens_of(part)
    )
    return parts[0] if len(parts) == 1 else Chain(parts=parts)


def misspells(written: str, meant: str) -> bool:
    """Return whether two words differ by a slip of the keyboard or by an ending."""
    if min(len(written), len(meant)) < 3 or written[0] != meant[0] or abs(len(written) - len(meant)) > 2:
        return False
    if len(written) == len(meant) and sum(a != b for a, b in zip(written, meant, strict=True)) == 2:
        return sorted(written) == sorted(meant)
    return min(len(written), len(meant)) > 3 and SequenceMatcher(None, written, meant).ratio() >= _ALIKE


def _phrase(text: str, passage: Passage, respell: bool) -> Phrase:
    text = " ".join(text.lower().split())
    if not respell or passage.find(text):
        return Phrase(text=text)
    # People put the sentence's own comma or full stop inside the quotation marks.
    text = _EDGES.sub("", text) or text
    return Phrase(text=text, also="" if passage.find(text) else _as_spelled(tokens_of(text), passage))


def _as_spelled(wanted: tuple[str, ...], passage: Passage) -> str:
    for start in range(len(passage.tokens) - len(wanted) + 1 if wanted else 0):
        window = passage.tokens[start : start + len(wanted)]
        if all(a == b or misspells(a, b) for a, b in zip(wanted, window, strict=True)):
            return " ".join(window)
    return ""

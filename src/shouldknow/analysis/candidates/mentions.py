"""Where a sentence names entities, and finding them from a list of terms."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.text import split_words
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.tables.grid import side_table

_TERM, _TYPE = ("term", "name", "entity", "text"), ("type", "label", "category")


@dataclass(frozen=True, order=True)
class Mention:
    """In characters."""

    start: int
    end: int
    type: str


Recogniser = Callable[[Sequence[str]], Sequence[Sequence[Mention]]]
"""From sentences to the mentions in each."""


def apart(*ranked: Iterable[Mention]) -> list[Mention]:
    """Return mentions that do not overlap: those of the earlier list win, and then the longer."""
    kept, taken = [], set[int]()
    for mentions in ranked:
        for mention in sorted(mentions, key=lambda mention: (mention.start - mention.end, mention.start)):
            if taken.isdisjoint(characters := range(mention.start, mention.end)):
                taken.update(characters)
                kept.append(mention)
    return sorted(kept)


class Terms:
    """Finds whole words. A term in lower case matches any case, and one with a capital only as it is written."""

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        self._types: dict[tuple[str, ...], str] = {}
        self._lengths: dict[str, set[int]] = {}
        for term, kind in terms:
            if words := tuple(term[start:end] for start, end in _words(term)):
                self._types.setdefault(words, kind)
                self._lengths.setdefault(words[0].lower(), set()).add(len(words))

    def __call__(self, sentences: Sequence[str]) -> list[list[Mention]]:
        return [list(self._find(sentence)) for sentence in sentences]

    def _find(self, sentence: str) -> Iterator[Mention]:
        offsets = _words(sentence)
        words = tuple(sentence[start:end] for start, end in offsets)
        lower = tuple(word.lower() for word in words)
        for first, word in enumerate(lower):
            for end in (first + length for length in self._lengths.get(word, ()) if first + length <= len(words)):
                if kind := self._types.get(words[first:end]) or self._types.get(lower[first:end]):
                    yield Mention(offsets[first][0], offsets[end - 1][1], kind)


def _words(text: str) -> tuple[tuple[int, int], ...]:
    # Cut at apostrophes, so that "Acme" is found in "Acme's".
    return split_words(text, boundaries=(edge for found in re.finditer("['’]", text) for edge in found.span()))


def read_terms(path: Path, options: ReadOptions) -> list[tuple[str, str]]:
    """Read a table of `term` and `type`, or a term a line, its type after a tab or else the file's name."""
    source = TextFile.read(path, options.encoding)
    terms = list(_terms(source, options))
    source.log_read("terms", f"{counted(len(terms), 'term')}, {counted(len({kind for _, kind in terms}), 'type')}")
    return terms


def _terms(source: TextFile, options: ReadOptions) -> Iterator[tuple[str, str]]:
    path = source.path
    table = side_table(source, lambda keys: any(k in _TERM for k in keys) and any(k in _TYPE for k in keys), options)
    if table is None and (source.is_json or path.suffix.lower() in (".csv", ".xlsx")):
        raise InputError("has no header row with the columns term and type. Add one.", path=path)
    if table is None:
        for _, line in source.lines():
            term, _, kind = line.strip().partition("\t")
            yield term, kind.strip() or path.stem
        return
    columns = [next(table.keys.index(key) for key in keys if key in table.keys) for keys in (_TERM, _TYPE)]
    for place, cells in table.rows():
        term, kind = (cells[column].strip() for column in columns)
        if not (term and kind):
            raise InputError("the term or its type is empty. Fill it in.", path=path, place=place)
        yield term, kind

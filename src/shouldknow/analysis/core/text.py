"""Between characters and words: splitting a text, and snapping highlights to whole words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any

import regex
from sentencex import get_sentence_boundaries

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Entity, Instance, Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
_LETTERS = rf"(?:(?={_LETTER})\X)+"
# A word is a run of letters, joined across apostrophes and the separators inside a number.
# Anything else that is not a space (a comma, an emoji, a Chinese character) stands alone.
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['’]|(?<=\d)[.,](?=\d)){_LETTERS})*|(?=\S)\X", regex.VERSION1)
# The same words, found several times faster, for Latin, Greek and Cyrillic texts without combining marks.
_SIMPLE_WORD = re.compile(r"\w+(?:(?:['’]|(?<=\d)[.,](?=\d))\w+)*|\S")
_NOT_SIMPLE = re.compile(r"[^\t-\r -\u02ff\u0370-\u0482\u2010-\u2027€]")
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER}\p{{M}}*)[{_LETTER}\p{{M}}]", regex.VERSION1)
_PUNCTUATION = regex.compile(r"\p{P}+")
_START, _END = itemgetter(0), itemgetter(1)

CharacterEntity = tuple[int, int, str]


def split_words(text: str, *, boundaries: Iterable[int] = ()) -> tuple[Span, ...]:
    """Return the offsets of the words of `text`. No word crosses one of `boundaries`."""
    cuts = sorted({0, len(text), *boundaries})
    find = _WORD.finditer if _NOT_SIMPLE.search(text) else _SIMPLE_WORD.finditer
    return tuple([word.span() for start, end in pairwise(cuts) for word in find(text, start, end)])


def instance_from_text(
    id: str,
    text: str,
    *,
    subject: CharacterEntity | None = None,
    object: CharacterEntity | None = None,
    **fields: Any,
) -> Instance:
    """Return an instance from running text, its entities given as (start, end, type) in characters."""
    check_length(len(text))
    given = {role: entity for role, entity in (("subject", subject), ("object", object)) if entity}
    for role, (start, end, _) in given.items():
        check_span((start, end), len(text), what=role, unit="characters")
    offsets = split_words(text, boundaries=(edge for entity in given.values() for edge in entity[:2]))
    if not offsets:
        raise InputError("the text is empty. Fill it in, or remove the item.")
    for role, (start, end, kind) in given.items():
        covered = _touched(offsets, (start, end))
        if not covered:
            raise InputError(f"the {role} {start}–{end} covers only spaces. Correct its offsets.")
        fields[role] = Entity(covered.start, covered.stop, kind)
    return Instance(id, text, offsets, **fields)


def instance_from_words(id: str, words: Sequence[str], *, lines: Iterable[int] = (), **fields: Any) -> Instance:
    """Return an instance from words that a file gave. `lines` are the positions of those that start a line."""
    if not words or not all(words):
        raise InputError("there are no words, or one of them is empty. Fill it in, or remove the item.")
    check_length(sum(map(len, words)) + len(words) - 1)
    for role in ("subject", "object"):
        if entity := fields.get(role):
            check_span((entity.start, entity.end), len(words), what=role, unit="words")
    text, starts = " ".join(words), list(accumulate([len(word) + 1 for word in words], initial=0))
    offsets = tuple([(start, end - 1) for start, end in pairwise(starts)])
    if breaks := sorted(set(lines) - {0}):
        check_span((breaks[0], breaks[-1] + 1), len(words), what="list of lines", unit="words")
        text = "\n".join(" ".join(words[start:end]) for start, end in pairwise([0, *breaks, len(words)]))
    return Instance(id, text, offsets, pretokenised=True, **fields)


def line_starts(instance: Instance) -> list[int]:
    """Return the positions of the words that follow a line break."""
    if "\n" not in instance.text:
        return []
    gaps = enumerate(pairwise(instance.offsets), 1)
    return [position for position, (before, word) in gaps if "\n" in instance.text[before[1] : word[0]]]


def check_length(characters: int) -> None:
    """Refuse a text that is longer than the limit."""
    if characters > limits.TEXT_CHARACTERS:
        raise InputError(
            f"the text has {characters:,} characters, and the limit is {limits.TEXT_CHARACTERS:,}. Split it into parts."
        )


def check_span(span: Span, length: int, *, what: str, unit: str) -> None:
    """Refuse a span that is empty, runs backwards or lies outside the text."""
    start, end = span
    if start < 0 or end <= start:
        cause = "is empty" if end == start else "starts before the text" if start < 0 else "runs backwards"
    elif end > length:
        cause = f"runs past the end of the text ({length} {unit})"
    else:
        return
    raise InputError(f"the {what} {start}–{end} {cause}.\nOffsets count {unit} from 0, and the end is exclusive.")


def cuts_a_word(instance: Instance) -> bool:
    """Return whether an entity cuts a word, which is the usual sign of offsets counted another way."""
    edges = (edge for entity in instance.entities for edge in instance.characters(entity.start, entity.end))
    return not instance.pretokenised and any(_INSIDE_WORD.match(instance.text, edge) for edge in edges)


def in_code_points(span: Span, text: str, stored: object) -> Span:
    """Return the span in code points, converting it if the text `stored` with it shows that it counts UTF-16 units."""
    start, end = span
    if isinstance(stored, str) and text[start:end] != stored:
        units = text.encode("utf-16-le")
        with suppress(UnicodeDecodeError):
            if units[2 * start : 2 * end].decode("utf-16-le") == stored:
                start = len(units[: 2 * start].decode("utf-16-le"))
                return start, start + len(stored)
    return span


def occurrences(phrase: str, text: str) -> list[Span]:
    """Return where `phrase` stands and cuts no word: as it is written or, failing that, in another case."""
    pattern = re.sub("['’]", "['’]", r"\s+".join(map(re.escape, phrase.split())))
    for flags in (0, re.IGNORECASE):
        spans = (match.span() for match in re.finditer(pattern, text, flags))
        if found := [span for span in spans if not any(_INSIDE_WORD.match(text, edge) for edge in span)]:
            return found
    return []


def words_in(instance: Instance, spans: Iterable[Span]) -> frozenset[int]:
    """Return the words that character spans touch, less the punctuation that a drag caught at either end."""
    return frozenset(p for span in spans for p in _trim(instance, _touched(instance.offsets, span)))


def spans_of(instance: Instance, positions: Iterable[int]) -> list[Span]:
    """Return character spans that `words_in` reads back as exactly `positions`."""
    spans: list[Span] = []
    for start, end in runs(positions):
        core = _trim(instance, range(start, end))
        spans += instance.offsets[start : core.start]
        spans.append(instance.characters(core.start, core.stop))
        spans += instance.offsets[core.stop : end]
    return spans


def runs(positions: Iterable[int]) -> list[Span]:
    """Return the positions as stretches of neighbours."""
    found: list[Span] = []
    for position in sorted(positions):
        if found and found[-1][1] == position:
            found[-1] = (found[-1][0], position + 1)
        else:
            found.append((position, position + 1))
    return found


def phrases(instance: Instance, positions: Iterable[int]) -> list[str]:
    """Return the text of each stretch of neighbouring positions."""
    return [instance.text[slice(*instance.characters(*run))] for run in runs(positions)]


def is_punctuation(word: str) -> bool:
    """Return whether a word is made only of punctuation."""
    return _PUNCTUATION.fullmatch(word) is not None


def _touched(offsets: tuple[Span, ...], span: Span) -> range:
    if span[1] <= span[0]:
        return range(0)
    first = bisect_right(offsets, span[0], key=_END)
    return range(first, bisect_left(offsets, span[1], key=_START))


def _trim(instance: Instance, covered: range) -> range:
    if instance.pretokenised or not covered:
        return covered
    text, offsets = instance.text, instance.offsets
    if text[offsets[covered[0]][0]].isalnum() and text[offsets[covered[-1]][0]].isalnum():
        return covered
    punctuation = {p for p in covered if is_punctuation(text[slice(*offsets[p])])}
    if len(punctuation) == len(covered):
        return covered
    kept = [p for p in covered if p not in punctuation or p in instance.entity_words]
    return range(kept[0], kept[-1] + 1)


def split_sentences(text: str) -> list[Span]:
    """Return the spans of a text's sentences, in characters."""
    return [(found["start_index"], found["end_index"]) for found in get_sentence_boundaries("en", text)]


def sentences_of(instance: Instance) -> list[Span]:
    """Return stretches of words that cover the text in order. A line break always ends one.

    Words that came already set in lines, as ERASER's do, have one sentence a line.
    """
    if instance.pretokenised and (lines := line_starts(instance)):
        return list(pairwise([0, *lines, instance.word_count]))
    starts, read = [start for start, _ in instance.offsets], 0
    cuts = {0, len(starts)}
    for line in instance.text.split("\n"):
        cuts.update(bisect_left(starts, read + start) for start, _ in split_sentences(line))
        read += len(line) + 1
    return list(pairwise(sorted(cuts)))

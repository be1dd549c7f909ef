"""Where an instance's sentences lie."""

from bisect import bisect_left
from itertools import pairwise

from sentencex import get_sentence_boundaries

from shouldknow.analysis.records import Instance, Span
from shouldknow.analysis.words import line_starts


def split_sentences(text: str) -> list[Span]:
    """In characters."""
    return [(found["start_index"], found["end_index"]) for found in get_sentence_boundaries("en", text)]


def sentences_of(instance: Instance) -> list[Span]:
    """Stretches of words that cover the text in order. A line break always ends one.

    Words that came already set in lines, as ERASER's do, have one sentence a line.
    """
    if instance.pretokenised and (lines := line_starts(instance)):
        return list(pairwise([0, *lines, len(instance.offsets)]))
    starts, read = [start for start, _ in instance.offsets], 0
    cuts = {0, len(starts)}
    for line in instance.text.split("\n"):
        cuts.update(bisect_left(starts, read + start) for start, _ in split_sentences(line))
        read += len(line) + 1
    return list(pairwise(sorted(cuts)))

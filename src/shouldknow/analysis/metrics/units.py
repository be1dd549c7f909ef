"""Highlights by sentence: a sentence counts as marked when any of its words is."""

from collections.abc import Sequence, Set
from dataclasses import replace
from functools import lru_cache
from heapq import nsmallest

from shouldknow.analysis.core.options import Unit
from shouldknow.analysis.core.records import Instance, Judgment
from shouldknow.analysis.core.text import sentences_of
from shouldknow.analysis.stats.sampling import sample_key

_LOOKED_AT = 100


@lru_cache(maxsize=64)
def sentence_numbers(instance: Instance) -> tuple[int, ...]:
    """Return the number of each word's sentence."""
    return tuple(number for number, span in enumerate(sentences_of(instance)) for _ in range(*span))


def units_marked(instance: Instance, positions: frozenset[int], unit: Unit) -> frozenset[int]:
    """Return the positions themselves, or the numbers of their sentences."""
    if unit is Unit.WORD:
        return positions
    numbers = sentence_numbers(instance)
    return frozenset(numbers[position] for position in positions)


def words_of(instance: Instance, sentences: Set[int]) -> frozenset[int]:
    """Return the positions of the words in these sentences."""
    return frozenset(position for position, number in enumerate(sentence_numbers(instance)) if number in sentences)


def in_unit(instance: Instance, judgments: Sequence[Judgment], unit: Unit) -> Sequence[Judgment]:
    """Return the judgments with their highlights widened to whole units. An entity does not mark its sentence."""
    if unit is Unit.WORD:
        return judgments

    def widened(marks: frozenset[int]) -> frozenset[int]:
        return marks | words_of(instance, units_marked(instance, marks - instance.entity_words, unit))

    return [replace(judgment, highlights=widened(judgment.highlights)) for judgment in judgments]


def has_sentences(instances: Sequence[Instance]) -> bool:
    """Return whether enough of the texts have several sentences for figures by sentence to mean something."""
    sample = nsmallest(_LOOKED_AT, instances, key=sample_key)
    return 3 * sum(sentence_numbers(instance)[-1] > 0 for instance in sample) > len(sample)

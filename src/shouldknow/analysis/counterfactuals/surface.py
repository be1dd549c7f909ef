"""Edits that leave the meaning as it is: case, the closing punctuation and a typo."""

from random import Random

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.counterfactuals.edits import Edit, insert_word, remove_words, respell

SHORTEST_MISTYPED = 4


def upper_case(instance: Instance) -> Edit | None:
    """Write the text in capitals. None if it is already."""
    return respell(instance, dict(enumerate(map(str.upper, instance.words))))


def lower_case(instance: Instance) -> Edit | None:
    """Write the text in lower case. None if it is already."""
    return respell(instance, dict(enumerate(map(str.lower, instance.words))))


def repunctuate(instance: Instance) -> Edit | None:
    """Drop, add or exchange the closing full stop or exclamation mark. None for a question, which would change."""
    last = instance.word_count - 1
    word, mark = instance.words[last], Random(instance.text_key).choice(".!")
    if word in (".", "!") and last not in instance.entity_words:
        return remove_words(instance, {last}) if word == mark else respell(instance, {last: mark})
    return None if is_punctuation(word[-1]) else insert_word(instance, mark, last + 1)


def mistype(instance: Instance) -> Edit | None:
    """Exchange two neighbouring letters inside one word, outside the entities. None if no word is long enough."""
    places = [
        (position, n)
        for position, word in enumerate(instance.words)
        if word.isalpha() and len(word) >= SHORTEST_MISTYPED and position not in instance.entity_words
        for n in range(1, len(word) - 1)
        if word[n] != word[n + 1]
    ]
    if not places:
        return None
    position, n = Random(instance.text_key).choice(places)
    word = instance.words[position]
    return respell(instance, {position: word[:n] + word[n + 1] + word[n] + word[n + 2 :]})

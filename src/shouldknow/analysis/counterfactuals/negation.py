"""Negation in English: where a text has it, and how to add it."""

from collections.abc import Container, Set
from dataclasses import dataclass

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import is_punctuation, runs
from shouldknow.analysis.counterfactuals.edits import Edit, insert_word, keep_words

_NEGATORS = frozenset(
    {"not", "no", "never", "cannot", "without", "nothing", "hardly", "barely", "neither", "nor", "none"}
    | {"dont", "doesnt", "didnt", "isnt", "wasnt", "arent", "werent", "cant", "wont"}
)
_COPULAS = frozenset({"is", "are", "was", "were", "am", "it's", "that's", "i'm", "they're", "he's", "she's", "'s"})
_MODIFIERS = frozenset({"a", "an", "the", "very", "so", "too", "quite", "really", "that", "always", "such", "most"})
_CLAUSE_ENDS = frozenset(".,;:!?()—…。，；！？")
_CONTRASTS = frozenset({"but", "although", "though", "however", "yet", "while"})
_REACH = 3
_LONGEST_CLAUSE = 20


def is_negator(word: str) -> bool:
    """Return whether a word negates those that follow it."""
    word = _plain(word)
    return word in _NEGATORS or word.endswith("n't")


def negated_words(instance: Instance) -> frozenset[int]:
    """Return the positions that closely follow a negator, in its clause."""
    negators = (position for position, word in enumerate(instance.words) if is_negator(word))
    return frozenset(p for n in negators for p in range(n + 1, min(n + 1 + _REACH, clause_at(instance, n).stop)))


def clause_at(instance: Instance, position: int) -> range:
    """Return the words around a position, up to the nearest punctuation or word of contrast."""
    words, start, stop = instance.words, position, position + 1
    while start and words[start - 1][-1] not in _CLAUSE_ENDS and words[start - 1].lower() not in _CONTRASTS:
        start -= 1
    while stop < len(words) and words[stop - 1][-1] not in _CLAUSE_ENDS and words[stop].lower() not in _CONTRASTS:
        stop += 1
    return range(start, stop - (stop - 1 > position and is_punctuation(words[stop - 1])))


@dataclass(frozen=True)
class Negated:
    clause: Edit
    """The clause that holds the cue, or for a pair the whole text."""
    cue: frozenset[int]
    """The words of the clause that were negated."""
    edit: Edit
    """The clause with the negator. Its sources count in the whole text."""

    @property
    def plain(self) -> Instance:
        return self.clause.instance


def negate(instance: Instance, cues: Set[int], negatable: Container[str] = ()) -> Negated | None:
    """Negate the first stretch of `cues` that allows it, and drop the other clauses, which might keep the label true.

    A stretch allows it if it holds or follows a form of "to be", opens a clause such as "a fine film", is a verb in
    the past after an entity, or starts with a word that is `negatable`.
    """
    for start, end in runs(cues):
        clause = clause_at(instance, start)
        kept = range(instance.word_count) if instance.types else clause
        cue = range(start, min(end, clause.stop))
        if len(clause) > _LONGEST_CLAUSE and not instance.types:
            continue
        if any(p not in kept for p in instance.entity_words) or any(is_negator(instance.words[p]) for p in clause):
            continue
        if (found := _place(instance, cue, clause, negatable)) and (plain := keep_words(instance, set(kept))):
            place, negator = found
            negated = plain.carry({position for position in cue if position >= place})
            added = insert_word(plain.instance, negator, place - kept.start)
            # The negator counts as part of the cue, and so of a rationale that holds that.
            sources = tuple(cue[-1] if source is None else plain.sources[source] for source in added.sources)
            return Negated(plain, negated, Edit(added.instance, sources))
    return None


def _place(instance: Instance, cue: range, clause: range, negatable: Container[str]) -> tuple[int, str] | None:
    """Return where the negator goes, and which it is."""
    words = {position: _plain(instance.words[position]) for position in clause}
    before = cue.start - 1
    while before in words and cue.start - before <= _REACH and _modifies(words[before]):
        before -= 1
    if (copula := next((p for p in (before, *cue[:-1]) if words.get(p) in _COPULAS), None)) is not None:
        return copula + 1, "not"
    if before < clause.start and words[clause.start] in ("a", "an"):
        return clause.start, "not"
    past = words[cue.start].endswith("ed") and cue.start - 1 in instance.entity_words
    return (cue.start, "never" if past else "not") if past or words[cue.start] in negatable else None


def _modifies(word: str) -> bool:
    return word in _MODIFIERS or word.endswith("ly")


def _plain(word: str) -> str:
    return word.lower().replace("’", "'")

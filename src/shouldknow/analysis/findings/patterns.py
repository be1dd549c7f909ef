"""Where explanations and highlights differ. Each counts groups, and is held against what chance would give."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import scipy

from shouldknow.analysis.core.text import runs
from shouldknow.analysis.findings.cases import Case, count_groups
from shouldknow.analysis.findings.records import FindingKind

LEAST_GROUPS = 4
_LONGEST_PHRASE = 3
_MOSTLY = 0.5
HARDLY_EVER = 0.1
"""The share of a word's uses that may be in a rationale, and it still count as one that people do not mark."""
_ON_NAMES = 0.8
_NAMES_SHARE = 0.25

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Pattern:
    kind: FindingKind
    words: Phrase
    cases: Sequence[Case]
    """Those that show it."""
    occurrences: int
    chance: float
    """The probability of so strong a pattern by luck."""
    holds: bool
    """False for one that was looked at and dropped. It still counts among the tests that were made."""


def missed_phrases(cases: Sequence[Case]) -> Iterator[Pattern]:
    """Yield phrases that people mark more often than chance would, and that the model mostly leaves below its cut."""
    judged = [case for case in cases if case.marked]
    marking: dict[Phrase, list[Case]] = defaultdict(list)
    missing: dict[Phrase, list[Case]] = defaultdict(list)
    for case in judged:
        used = case.selected | case.item.evidence
        overlooked: dict[Phrase, bool] = {}
        for first, last in runs(case.marked):
            for start in range(first, last):
                for end in range(start + 1, min(start + _LONGEST_PHRASE, last) + 1):
                    phrase = case.words[start:end]
                    overlooked[phrase] = overlooked.get(phrase, True) and used.isdisjoint(range(start, end))
        for phrase, missed in overlooked.items():
            marking[phrase].append(case)
            if missed:
                missing[phrase].append(case)
    common = {phrase for phrase, found in marking.items() if count_groups(found) >= LEAST_GROUPS}
    luck = _luck_of_marks(judged, common)
    for phrase in common:
        missed_in, marked_in = missing[phrase], marking[phrase]
        holds = count_groups(missed_in) >= LEAST_GROUPS and len(missed_in) > _MOSTLY * len(marked_in)
        yield Pattern(FindingKind.MISSED, phrase, missed_in, len(marked_in), _tail(marked_in, luck[phrase]), holds)


def spurious_words(cases: Sequence[Case]) -> Iterator[Pattern]:
    """Yield words that are in the model's evidence more often than by chance, and that people do not mark."""
    leaning: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        for word in {case.words[position] for position in case.item.evidence} - {""}:
            leaning[word].append(case)
    holding: dict[str, list[Case]] = {
        word: [] for word, found in leaning.items() if count_groups(found) >= LEAST_GROUPS
    }
    luck = {word: _Luck() for word in holding}
    read: dict[str, int] = defaultdict(int)
    marked: Counter[str] = Counter()
    for case in cases:
        counts = Counter(case.words)
        share = len(case.item.evidence) / max(len(case.words) - counts[""], 1)
        rationales = [{case.words[p] for p in marks} for marks in case.item.consensus.rationales if case.marked]
        for word in counts.keys() & holding.keys():
            holding[word].append(case)
            luck[word].add(case.group, share * counts[word])
            read[word] += len(rationales)
        marked.update(chain(*rationales))
    for word, found in holding.items():
        unmarked = [case for case in leaning[word] if all(case.words[p] != word for p in case.marked)]
        holds = (
            marked[word] <= HARDLY_EVER * read[word]
            and count_groups([case for case in unmarked if case.marked]) >= LEAST_GROUPS
        )
        yield Pattern(FindingKind.SPURIOUS, (word,), unmarked, len(found), _tail(leaning[word], luck[word]), holds)


def reliance_on_names(cases: Sequence[Case]) -> Iterator[Pattern]:
    """Yield a pattern if nearly all positive weight lies on the entities, though people needed the context."""
    judged = [case for case in cases if case.marked and case.instance.entities]
    relying, luck = [], _Luck()
    for case in judged:
        assert case.item.explanation is not None
        weights, names = case.item.explanation.weights, case.instance.entity_words
        on_names = sum(weights[position] for position in names if weights[position] > 0)
        if on_names > 0 and on_names >= _ON_NAMES * sum(weight for weight in weights if weight > 0):
            relying.append(case)
        # Shuffled weights put the names' share of the words on them on average; Markov's inequality does the rest.
        luck.add(case.group, len(names) / len(weights) / _ON_NAMES)
    if count_groups(relying) >= LEAST_GROUPS:
        holds = len(relying) >= _NAMES_SHARE * len(judged)
        yield Pattern(FindingKind.ENTITY_NAMES, (), relying, len(judged), _tail(relying, luck), holds)


class _Luck(dict[str, float]):
    """For each group, an upper bound on the probability that chance gives it a hit."""

    def add(self, group: str, probability: float) -> None:
        self[group] = min(self.get(group, 0.0) + probability, 1.0)


def _luck_of_marks(cases: Sequence[Case], phrases: set[Phrase]) -> dict[Phrase, _Luck]:
    """Return each phrase's chance of being marked at random, taken as one word's, since people mark stretches."""
    luck = {phrase: _Luck() for phrase in phrases}
    for case in cases:
        words = case.words
        share = len(case.marked) / (len(words) - words.count(""))
        for size in range(1, _LONGEST_PHRASE + 1):
            for phrase in filter(phrases.__contains__, zip(*(words[n:] for n in range(size)), strict=False)):
                luck[phrase].add(case.group, share)
    return luck


def _tail(hits: Sequence[Case], luck: _Luck) -> float:
    return float(scipy.special.bdtrc(count_groups(hits) - 1, len(luck), sum(luck.values()) / len(luck)))

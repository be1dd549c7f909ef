"""The predictions that findings may rest on, each reduced to the words at issue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from sys import intern

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.stats.sampling import groups_of, one_per_group


@dataclass(frozen=True, slots=True)
class Case:
    item: Assessment
    label: str
    words: tuple[str, ...]
    """In lower case, with an empty string for an entity, a punctuation mark or a word that was not read."""
    marked: tuple[int, ...]
    """The context words of the human rationale."""
    group: str

    @property
    def instance(self) -> Instance:
        return self.item.instance

    @property
    def context(self) -> list[int]:
        return [position for position, word in enumerate(self.words) if word]

    @property
    def selected(self) -> Set[int]:
        """The context words on the model's side of the cut."""
        alignment = self.item.alignment
        return alignment.context.selected if alignment and alignment.context else self.item.evidence

    def find(self, words: Sequence[str]) -> frozenset[int]:
        """Return every position that an occurrence of the phrase covers."""
        phrase, size = tuple(words), len(words)
        starts = (p for p, word in enumerate(self.words) if word == phrase[0] and self.words[p : p + size] == phrase)
        return frozenset(position for start in starts for position in range(start, start + size))


class _Folded(dict[str, str]):
    def __missing__(self, word: str) -> str:
        self[word] = "" if is_punctuation(word) else intern(word.lower())
        return self[word]


def cases_by_label(items: Sequence[Assessment], options: AnalysisOptions) -> dict[str, list[Case]]:
    """Return the positive predictions by class, less those whose only rationales are untouched pre-fills."""
    found, folded = defaultdict(list), _Folded()
    for item, group in zip(items, groups_of(item.instance for item in items), strict=True):
        explanation, consensus = item.explanation, item.consensus
        if explanation is None or explanation.label == options.negative_label:
            continue
        if consensus.votes and not consensus.rationales:
            continue
        words = [folded[word] for word in item.instance.words]
        for position in (*item.instance.entity_words, *explanation.unread):
            words[position] = ""
        marked = tuple(sorted(position for position in consensus.rationale if words[position]))
        found[explanation.label].append(Case(item, explanation.label, tuple(words), marked, group))
    return dict(sorted(found.items()))


def independent(cases: Iterable[Case], most: int) -> list[Case]:
    """Return a sample with one case to a group."""
    return one_per_group(cases, most, lambda case: case.instance)

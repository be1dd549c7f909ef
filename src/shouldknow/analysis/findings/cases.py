"""Predictions, each reduced to the words at issue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from sys import intern

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.leakage import reserved_for_tests
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.evaluation.sample import why_unscored
from shouldknow.analysis.stats.sampling import fold_of, groups_of, one_per_group, sample_key


@dataclass(frozen=True, slots=True)
class Case:
    item: Assessment
    label: str
    words: tuple[str, ...]
    """In lower case, with an empty string for an entity, a punctuation mark or a word that was not read."""
    marked: tuple[int, ...]
    """The context words of the human rationale."""
    group: str
    scored: bool
    """Whether it is known to be right or wrong, and counts in an error rate."""
    reserved: bool
    """Whether it is in the half that confirms findings."""
    # The rest follow from `item`. Searches go over all the cases many times, and this saves following it.
    instance: Instance
    truth: str | None
    wrong: bool
    fold: int

    @property
    def sound(self) -> bool:
        """Whether no label contradicts the prediction."""
        return self.truth in (None, self.label)

    @property
    def weights(self) -> tuple[float, ...]:
        """Empty if the prediction was not explained."""
        return self.item.explanation.weights if self.item.explanation else ()

    @property
    def context(self) -> list[int]:
        return [position for position, word in enumerate(self.words) if word]

    @property
    def selected(self) -> Set[int]:
        """The context words on the model's side of the cut."""
        alignment = self.item.alignment
        return alignment.context.selected if alignment and alignment.context else self.item.evidence

    def chance(self, label: str) -> float:
        """Return a label's probability, which is 1 or 0 if the model gave none."""
        return self.chances([label])[0]

    def chances(self, labels: Iterable[str]) -> list[float]:
        assert self.item.explanation is not None
        stated = self.item.explanation.probabilities
        return [stated.get(label, float(self.label == label)) for label in labels]

    def find(self, words: Sequence[str]) -> frozenset[int]:
        """Return every position that an occurrence of the phrase covers."""
        phrase, size = tuple(words), len(words)
        starts = (p for p, word in enumerate(self.words) if word == phrase[0] and self.words[p : p + size] == phrase)
        return frozenset(position for start in starts for position in range(start, start + size))

    def find_any(self, forms: Iterable[Sequence[str]]) -> frozenset[int]:
        """Return every position that one of the phrases covers."""
        return frozenset().union(*map(self.find, forms))


class _Folded(dict[str, str]):
    def __missing__(self, word: str) -> str:
        self[word] = "" if is_punctuation(word) else intern(word.lower())
        return self[word]


def cases_of(items: Sequence[Assessment]) -> list[Case]:
    """Return the items that have a prediction, in an order of which any first part is a fair sample."""
    found, folded = [], _Folded()
    for item, group in zip(items, groups_of(item.instance for item in items), strict=True):
        if (explanation := item.explanation) is None:
            continue
        words = [folded[word] for word in item.instance.words]
        for position in (*item.instance.entity_words, *explanation.unread):
            words[position] = ""
        marked = tuple(sorted(position for position in item.consensus.rationale if words[position]))
        scored, reserved = not why_unscored(item), reserved_for_tests(item.instance)
        label, truth, instance = explanation.label, item.reference.label, item.instance
        wrong, fold = scored and truth != label, fold_of(instance)
        found.append(Case(item, label, tuple(words), marked, group, scored, reserved, instance, truth, wrong, fold))
    return sorted(found, key=lambda case: sample_key(case.instance))


def explained_by_label(cases: Iterable[Case], negative_label: str) -> dict[str, list[Case]]:
    """Return the explained positive predictions by class, less those whose only rationales are untouched pre-fills."""
    found = defaultdict(list)
    for case in cases:
        consensus = case.item.consensus
        if any(case.weights) and case.label != negative_label and (consensus.rationales or not consensus.votes):
            found[case.label].append(case)
    return dict(sorted(found.items()))


def count_groups(cases: Iterable[Case]) -> int:
    """Return how many independent texts the cases come from."""
    return len({case.group for case in cases})


def independent(cases: Iterable[Case], most: int) -> list[Case]:
    """Return a sample with one case to a group."""
    return one_per_group(cases, most, lambda case: case.instance)

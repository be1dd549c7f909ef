"""From weights to a set of words. Tied words fall on one side, and only positive weights are selected."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress
from operator import neg
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from shouldknow.analysis.core.options import Cut, Unit
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.metrics.units import sentence_numbers, words_of

_EVIDENCE_MASS = 0.5
_EVIDENCE_SHARE = 0.2
_EVIDENCE_UNITS = 3
_MOST_EVIDENCE = 40

_is_punctuation = lru_cache(maxsize=2**16)(is_punctuation)


class Ranking(NamedTuple):
    """The words or sentences that support the prediction, the weightiest first. A sentence weighs its words' sum."""

    instance: Instance
    unit: Unit
    left_out: Set[int]
    """The positions of words that play no part."""
    order: list[int]
    weights: list[float]
    size: int
    """The units in play, whatever their weight."""

    @classmethod
    def of(cls, instance: Instance, weights: Sequence[float], left_out: Set[int], unit: Unit) -> "Ranking":
        size = len(weights) - len(left_out)
        if unit is Unit.WORD:
            order = [position for position, weight in enumerate(weights) if weight > 0 and position not in left_out]
            order.sort(key=weights.__getitem__, reverse=True)
            return cls(instance, unit, left_out, order, [weights[position] for position in order], size)
        sums: dict[int, float] = defaultdict(float)
        for position, number in enumerate(sentence_numbers(instance)):
            if position not in left_out:
                sums[number] += weights[position]
        order = sorted((number for number in sums if sums[number] > 0), key=sums.__getitem__, reverse=True)
        return cls(instance, unit, left_out, order, [sums[number] for number in order], len(sums))

    @classmethod
    def of_evidence(cls, instance: Instance, explanation: Explanation, unit: Unit) -> "Ranking":
        """Rank without the entities and, word by word, without punctuation."""
        marks = compress(range(instance.word_count), map(_is_punctuation, instance.words)) if unit is Unit.WORD else ()
        return cls.of(instance, explanation.weights, instance.entity_words.union(explanation.unread, marks), unit)

    def reaching(self, threshold: float) -> int:
        return bisect_right(self.weights, -threshold, key=neg)

    def words(self, count: int) -> frozenset[int]:
        """Return the positions that the first `count` units cover."""
        if self.unit is Unit.WORD:
            return frozenset(self.order[:count])
        return words_of(self.instance, set(self.order[:count])).difference(self.left_out)


@dataclass(frozen=True)
class CutRule:
    cut: Cut = Cut.BEST
    value: float = 0.0
    """The threshold of `global`, the k of `top-k`, or the share of positive weight of `mass`."""

    def counts(self, ranking: Ranking) -> Sequence[int]:
        """Return how many of the ranked units to select. Only `best` has several to choose among."""
        weights = ranking.weights
        if not weights:
            return (0,)
        if self.cut is Cut.GLOBAL:
            return (ranking.reaching(self.value),)
        if self.cut is Cut.BEST:
            if len(set(weights)) == len(weights):
                return range(1, len(weights) + 1)
            return tuple({weight: count for count, weight in enumerate(weights, 1)}.values())
        if self.cut is Cut.TOP_K:
            last = int(self.value) - 1
        else:
            running = list(accumulate(weights))
            last = bisect_left(running, self.value * running[-1])
        return (ranking.reaching(weights[min(last, len(weights) - 1)]),)


class EvidenceRule(BaseModel):
    """A rule that needs no human rationale, in a form that can be stored."""

    model_config = ConfigDict(frozen=True)

    unit: Unit = Unit.WORD
    cut: Cut | None = None
    """None for the default, which errs towards few words: each wrong one costs an annotator a click."""
    value: float = 0.0
    source: tuple[str, str] | None = None
    """The model and the explainer whose weights a `global` threshold was fitted on."""
    otherwise: "EvidenceRule | None" = None
    """For the weights of any other, which are on another scale."""

    def count(self, ranking: Ranking) -> int:
        if self.cut is not None:
            return CutRule(self.cut, self.value).counts(ranking)[0]
        size = ranking.instance.word_count if self.unit is Unit.WORD else ranking.size
        most = min(max(_EVIDENCE_UNITS, round(_EVIDENCE_SHARE * size)), _MOST_EVIDENCE)
        half = _HALF_THE_MASS.counts(ranking)[0]
        return half if half <= most else ranking.reaching(ranking.weights[most - 1])

    def __str__(self) -> str:
        units = f"{self.unit.value}s"
        return {
            None: f"the few {units} that hold half of the weight",
            Cut.GLOBAL: f"{units} that weigh {self.value:.3g} or more",
            Cut.TOP_K: f"the weightiest {self.unit.value}" if self.value == 1 else f"the top {self.value:g} {units}",
            Cut.MASS: f"the {units} that hold {self.value:.0%} of the weight",
        }[self.cut]


_HALF_THE_MASS = CutRule(Cut.MASS, _EVIDENCE_MASS)
_DEFAULT = EvidenceRule()


def evidence(instance: Instance, explanation: Explanation, rule: EvidenceRule = _DEFAULT) -> frozenset[int]:
    """Return the context words that carry the prediction, chosen without looking at people's rationale."""
    if rule.otherwise and rule.source != (explanation.model, explanation.explainer):
        rule = rule.otherwise
    ranking = Ranking.of_evidence(instance, explanation, rule.unit)
    return ranking.words(rule.count(ranking))

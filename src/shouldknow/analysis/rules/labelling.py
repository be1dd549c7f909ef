"""Labelling instances with a set of rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.rules.execution import Execution
from shouldknow.analysis.rules.forms import Phrase, needed_phrases, phrases_of
from shouldknow.analysis.rules.paraphrases import Lexicon, ParaphraseFinder
from shouldknow.analysis.rules.passage import Passage, tokens_of
from shouldknow.analysis.rules.rule import Rule

THRESHOLD = 0.7
"""The soft score below which a rule abstains."""
MIN_PRECISION = 0.5
"""The expected precision below which a rule labels nothing."""


@dataclass(frozen=True)
class Match:
    rule: Rule
    score: float
    """1 if the rule holds as written, and less for a paraphrase or a near miss."""
    words: frozenset[int]

    @property
    def precision(self) -> float:
        return self.rule.expected_precision(exact=self.score == 1)

    @property
    def confidence(self) -> float:
        return self.score * self.precision


@dataclass(frozen=True)
class RuleLabel:
    """Where the rules abstain there is no `rule`, and `label` is the negative class for a relation, or else None."""

    instance_id: str
    label: str | None
    confidence: float = 0.0
    score: float = 0.0
    rule: Rule | None = None
    words: frozenset[int] = frozenset()
    """The positions of the words that the rule matched."""
    rivals: tuple[str, ...] = ()
    """The other labels that some rule gave."""


class Matcher:
    """Rules indexed by the phrases that they need, so that a text meets only those that have a chance."""

    def __init__(self, rules: Iterable[Rule], *, embed: Embed | None = None, threshold: float = THRESHOLD) -> None:
        self._rules, self._threshold = tuple(rules), threshold
        self._always: list[int] = []
        self._by_token: dict[str, list[int]] = defaultdict(list)
        self._by_phrase: dict[Phrase, list[int]] = defaultdict(list)
        for number, rule in enumerate(self._rules):
            needs = needed_phrases(rule.condition)
            if not needs:
                self._always.append(number)
            for phrase in needs:
                self._by_phrase[phrase].append(number)
                for text in filter(None, (phrase.text, phrase.also)):
                    self._by_token[max(tokens_of(text), key=len, default="")].append(number)
        phrases = (phrase for rule in self._rules for phrase in phrases_of(rule.condition))
        self._lexicon = Lexicon(phrases, embed, threshold=threshold) if embed else None

    def match_all(self, instances: Sequence[Instance]) -> Iterator[list[Match]]:
        if self._lexicon:
            self._lexicon.learn(token for instance in instances for word in instance.words for token in tokens_of(word))
        return map(self.match, instances)

    def match(self, instance: Instance) -> list[Match]:
        passage = Passage(instance)
        numbers = {*self._always, *(n for token in passage.starts for n in self._by_token.get(token, ()))}
        finder = ParaphraseFinder(self._lexicon, passage) if self._lexicon else None
        if finder:
            numbers.update(n for phrase in finder.hopeful for n in self._by_phrase.get(phrase, ()))
        execution = Execution(passage, finder)
        outcomes = ((self._rules[n], execution.run(self._rules[n].condition)) for n in sorted(numbers))
        return [Match(rule, *outcome) for rule, outcome in outcomes if outcome.score >= max(self._threshold, 1e-6)]


def label_instances(
    rules: Iterable[Rule],
    instances: Sequence[Instance],
    *,
    negative_label: str,
    embed: Embed | None = None,
    threshold: float = THRESHOLD,
    min_precision: float = MIN_PRECISION,
) -> list[RuleLabel]:
    """Return the most confident rule's label for each instance. Execution is soft with `embed`, and strict without."""
    matches = Matcher(rules, embed=embed, threshold=threshold).match_all(instances)
    return [
        decide(instance, [match for match in found if match.precision >= min_precision], negative_label)
        for instance, found in zip(instances, matches, strict=True)
    ]


def decide(instance: Instance, matches: Sequence[Match], negative_label: str) -> RuleLabel:
    """Return the best match's label. Rules that are level and disagree abstain."""
    ranked = sorted(matches, key=_rank, reverse=True)
    labels = tuple(dict.fromkeys(match.rule.label for match in ranked))
    if not ranked or len({match.rule.label for match in ranked if _rank(match) == _rank(ranked[0])}) > 1:
        return RuleLabel(instance.id, negative_label if instance.object else None, rivals=labels)
    best = ranked[0]
    return RuleLabel(instance.id, best.rule.label, best.confidence, best.score, best.rule, best.words, labels[1:])


def _rank(match: Match) -> tuple[float, int]:
    return round(match.confidence, 6), len(match.words)

"""The flag for a confident rule that contradicts the model."""

from collections.abc import Iterable

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, FlagKind, Instance
from shouldknow.analysis.core.wording import shortened
from shouldknow.analysis.rules.collecting import collect_rules
from shouldknow.analysis.rules.labelling import Matcher, decide
from shouldknow.analysis.rules.measuring import measure_rules
from shouldknow.analysis.rules.rule import Rule, Tally, sentence_keys
from shouldknow.analysis.stats.intervals import wilson_bounds

_SURE_PRECISION = 0.7
_QUOTED_CHARACTERS = 200


def is_confident(rule: Rule) -> bool:
    """Return whether its precision elsewhere is above 70% with 90% confidence: 4 of 4, 9 of 10, 17 of 20."""
    return _lower_bound(rule.exact) >= _SURE_PRECISION


class RuleCheck:
    """Holds predictions against the confident ones among some measured rules."""

    def __init__(self, rules: Iterable[Rule], negative_label: str) -> None:
        self.rules, self._negative = tuple(filter(is_confident, rules)), negative_label
        self._matcher, self._labels = Matcher(self.rules), {rule.label for rule in self.rules}

    @classmethod
    def fit(cls, dataset: Dataset, options: AnalysisOptions) -> "RuleCheck":
        """Collect the rules that the judgments give, and measure them on the same data."""
        rules = collect_rules(dataset, options).rules
        return cls(measure_rules(rules, dataset, options=options) if rules else (), options.negative_label)

    def flag(self, instance: Instance, explanation: Explanation, *, reference_label: str | None = None) -> Flag | None:
        """Return a flag if confident rules from other sentences hold strictly, agree, and contradict the model.

        There is none where the item's `reference_label` overrules the rule.
        """
        if self._labels <= {explanation.label}:
            return None
        matches = self._matcher.match(instance)
        if all(match.rule.label == explanation.label for match in matches):
            return None
        own = sentence_keys(instance)
        matches = [match for match in matches if match.rule.sentences.isdisjoint(own)]
        ruled = decide(instance, matches, self._negative)
        if (
            not ruled.rule
            or ruled.rivals
            or ruled.label == explanation.label
            or reference_label not in (None, ruled.label)
        ):
            return None
        if explanation.label == self._negative and not ruled.rule.met_negatives:
            return None
        tally, text = ruled.rule.exact, shortened(ruled.rule.text, _QUOTED_CHARACTERS)
        reason = (
            f"The model says {explanation.label}, but a rule that was right on {tally.right} of {tally.labelled} "
            f"labelled items says {ruled.label}: {text}."
        )
        # Below the flag for a model that contradicts people, which rests on a judgment of this very item.
        return Flag(instance.id, FlagKind.RULE_DISAGREES, round(60 * _lower_bound(tally)), reason)


def _lower_bound(tally: Tally) -> float:
    return wilson_bounds(tally.right, tally.labelled, risk=0.1).low

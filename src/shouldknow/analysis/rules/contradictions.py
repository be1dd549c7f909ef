"""The flag for a confident rule that contradicts the model."""

from collections.abc import Iterable

from shouldknow.analysis.core.records import NO_RELATION, Explanation, Flag, FlagKind, Instance
from shouldknow.analysis.rules.labelling import Matcher, decide
from shouldknow.analysis.rules.rule import Rule, Tally, sentence_keys
from shouldknow.analysis.stats.intervals import wilson_bounds

_SURE_PRECISION = 0.7
_QUOTED_CHARACTERS = 200


def is_confident(rule: Rule) -> bool:
    """Whether its precision on other sentences is above 70% with 90% confidence: 4 of 4, 9 of 10, 17 of 20."""
    return _lower_bound(rule.exact) >= _SURE_PRECISION


class RuleCheck:
    """Build it once from measured rules, and ask it about each prediction."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._matcher = Matcher(filter(is_confident, rules))

    def flag(self, instance: Instance, explanation: Explanation, *, known_label: str | None = None) -> Flag | None:
        """A flag if confident rules from other sentences hold strictly, agree, and contradict the model.

        `known_label` is what people settled on, if they have. Where it overrules the rule, there is no flag.
        """
        matches = self._matcher.match(instance)
        own = sentence_keys(instance) if matches else ()
        ruled = decide(instance, [m for m in matches if not any(source.sentence in own for source in m.rule.sources)])
        if not ruled.rule or ruled.rivals or ruled.label == explanation.label or known_label not in (None, ruled.label):
            return None
        if explanation.label == NO_RELATION and not ruled.rule.met_negatives:
            return None
        tally, text = ruled.rule.exact, ruled.rule.text
        text = text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
        reason = (
            f"The model says {explanation.label}, but a rule that was right on {tally.right} of {tally.labelled} "
            f"labelled items says {ruled.label}: {text}."
        )
        # Below the flag for a model that contradicts people, which rests on a judgment of this very item.
        return Flag(instance.id, FlagKind.RULE_DISAGREES, round(60 * _lower_bound(tally)), reason)


def _lower_bound(tally: Tally) -> float:
    return wilson_bounds(tally.right, tally.labelled, risk=0.1).low

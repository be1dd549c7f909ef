"""Rules from what annotators wrote and highlighted, and labels and flags from those rules."""

from shouldknow.analysis.rules.collecting import Collected, Written, collect_rules
from shouldknow.analysis.rules.contradictions import RuleCheck
from shouldknow.analysis.rules.labelling import RuleLabel, label_instances
from shouldknow.analysis.rules.language.parsing import Reading, read_explanation
from shouldknow.analysis.rules.measuring import measure_rules
from shouldknow.analysis.rules.rule import Rule

__all__ = [
    "Collected",
    "Reading",
    "Rule",
    "RuleCheck",
    "RuleLabel",
    "Written",
    "collect_rules",
    "label_instances",
    "measure_rules",
    "read_explanation",
]

"""Everything that is concluded about one instance, the same on files and in a live project."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shouldknow.analysis.core.options import AnalysisOptions, Cut, Unit
from shouldknow.analysis.core.records import Explanation, Instance, Judgment, Verdict
from shouldknow.analysis.crowd.aggregation import Consensus, aggregate
from shouldknow.analysis.flags.thresholds import FittedState
from shouldknow.analysis.metrics.alignment import Alignment, WordStatus, align, supported_share, word_statuses
from shouldknow.analysis.metrics.cuts import CutRule, EvidenceRule, evidence
from shouldknow.analysis.metrics.units import in_unit

_DEFAULT_RULES = {unit: EvidenceRule(unit=unit) for unit in Unit}


@dataclass(frozen=True)
class Assessment:
    instance: Instance
    judgments: tuple[Judgment, ...]
    verdicts: tuple[Verdict, ...]
    consensus: Consensus
    explanation: Explanation | None
    alignment: Alignment | None
    unit: Unit = Unit.WORD

    @property
    def truth(self) -> str | None:
        """A manager's correction, else the gold label, else the crowd's."""
        if self.consensus.corrected_label or self.instance.label is None:
            return self.consensus.label
        return self.instance.label

    @property
    def correct(self) -> bool | None:
        return None if self.explanation is None or self.truth is None else self.explanation.label == self.truth

    @cached_property
    def evidence(self) -> frozenset[int]:
        """Under the default rule, so that a rule fitted afresh reopens no flag that a manager has settled."""
        return evidence(self.instance, self.explanation, _DEFAULT_RULES[self.unit]) if self.explanation else frozenset()

    @cached_property
    def supported_share(self) -> float | None:
        if self.explanation is None:
            return None
        marked = self.consensus.marked_by_anyone - self.explanation.unread
        return supported_share(self.instance, self.explanation.weights, marked)

    @property
    def shown_statuses(self) -> tuple[WordStatus, ...]:
        """The statuses to colour for a reader.

        The `best` cut picks the words that flatter the model most, and can hide what it leans on hardest.
        A reader is shown the model's own evidence instead. Entities are drawn as entities.
        """
        marked = self.consensus.rationale - self.instance.entity_words
        if self.explanation is None:
            words = range(len(self.instance.words))
            return tuple(WordStatus.KNOWN if p in marked else WordStatus.NEUTRAL for p in words)
        return word_statuses(marked, self.evidence, self.explanation)


def rule_for(options: AnalysisOptions) -> CutRule:
    """The rule for one instance alone. `global` needs the others, so here it stands for `best`."""
    if options.cut is Cut.TOP_K:
        return CutRule(options.cut, options.top_k)
    return CutRule(options.cut, options.mass) if options.cut is Cut.MASS else CutRule()


def assess(
    instance: Instance,
    judgments: Sequence[Judgment],
    explanation: Explanation | None,
    *,
    options: AnalysisOptions,
    calibration: FittedState,
    verdicts: Sequence[Verdict] = (),
) -> Assessment:
    unit = options.unit
    judgments = tuple(in_unit(instance, judgments, unit))
    consensus = aggregate(judgments, options=options, skills=calibration.skills, verdicts=verdicts)
    rule = rule_for(options)
    alignment = align(instance, consensus.rationale, explanation, rule=rule, unit=unit) if explanation else None
    return Assessment(instance, judgments, tuple(verdicts), consensus, explanation, alignment, unit)

"""Everything that is concluded about one instance, the same on files and in a live project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.core.options import AnalysisOptions, Cut, Unit
from shouldknow.analysis.core.packing import POSITIONS, Slotted, packed
from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Judgment, Verdict
from shouldknow.analysis.crowd.aggregation import Consensus, CrowdSkills, aggregate
from shouldknow.analysis.crowd.reference import Reference, reference_of
from shouldknow.analysis.metrics.alignment import Alignment, WordStatus, align, supported_share, word_statuses
from shouldknow.analysis.metrics.cuts import CutRule, EvidenceRule, evidence
from shouldknow.analysis.metrics.units import in_unit

_DEFAULT_RULES = {unit: EvidenceRule(unit=unit) for unit in Unit}


class _AssessmentCache(Slotted):
    __slots__ = ("_evidence", "_supported_share")
    _evidence: bytes | frozenset[int]
    _supported_share: float | None


@packed()
@dataclass(frozen=True, slots=True)
class Assessment(_AssessmentCache):
    instance: Instance
    judgments: tuple[Judgment, ...]
    verdicts: tuple[Verdict, ...]
    consensus: Consensus
    reference: Reference
    explanation: Explanation | None
    alignment: Alignment | None
    unit: Unit = Unit.WORD

    @property
    def correct(self) -> bool | None:
        """Whether the prediction is the reference label. None if either is missing."""
        label = self.reference.label
        return None if self.explanation is None or label is None else self.explanation.label == label

    @property
    def evidence(self) -> frozenset[int]:
        """The words that carry the prediction. By the default rule, so that a new fit reopens no settled flag."""
        if self.explanation is None:
            return frozenset()
        if not hasattr(self, "_evidence"):
            found = evidence(self.instance, self.explanation, _DEFAULT_RULES[self.unit])
            object.__setattr__(self, "_evidence", POSITIONS.pack(found))
        return frozenset(self._evidence)

    @property
    def supported_share(self) -> float | None:
        if self.explanation is None:
            return None
        if not hasattr(self, "_supported_share"):
            marked = self.consensus.marked_by_anyone - self.explanation.unread
            share = supported_share(self.instance, self.explanation.weights, marked)
            object.__setattr__(self, "_supported_share", share)
        return self._supported_share

    @property
    def aligned(self) -> bool:
        """Whether at least half of the model's evidence lies on words that someone marked."""
        return (self.supported_share or 0) >= 0.5

    @property
    def shown_statuses(self) -> tuple[WordStatus, ...]:
        """The statuses to colour for a reader.

        The `best` cut picks the words that flatter the model most, and can hide what it leans on hardest.
        A reader is shown the model's own evidence instead. Entities are drawn as entities.
        """
        marked = self.consensus.rationale - self.instance.entity_words
        if self.explanation is None or len(self.explanation.unread) >= len(self.explanation.weights):
            words = range(self.instance.word_count)
            return tuple(WordStatus.KNOWN if p in marked else WordStatus.NEUTRAL for p in words)
        return word_statuses(marked, self.evidence, self.explanation)


def rule_for(options: AnalysisOptions) -> CutRule:
    """Return the cut for one instance alone. `global` needs the others, so here it stands for `best`."""
    if options.cut is Cut.TOP_K:
        return CutRule(options.cut, options.top_k)
    return CutRule(options.cut, options.mass) if options.cut is Cut.MASS else CutRule()


def assess(
    instance: Instance,
    judgments: Sequence[Judgment],
    explanation: Explanation | None,
    *,
    options: AnalysisOptions,
    skills: CrowdSkills,
    verdicts: Sequence[Verdict] = (),
) -> Assessment:
    """Combine one item's judgments and verdicts, and align the explanation with the result."""
    unit = options.unit
    judgments = tuple(in_unit(instance, judgments, unit))
    consensus = aggregate(judgments, options=options, skills=skills, verdicts=verdicts)
    reference = reference_of(instance, judgments, verdicts, consensus, options=options, skills=skills)
    rule = rule_for(options)
    weighed = explanation if explanation and explanation.weights else None
    alignment = align(instance, consensus.rationale, weighed, rule=rule, unit=unit) if weighed else None
    return Assessment(instance, judgments, tuple(verdicts), consensus, reference, explanation, alignment, unit)


def assess_all(
    dataset: Dataset, explanations: Mapping[str, Explanation], *, options: AnalysisOptions, skills: CrowdSkills
) -> list[Assessment]:
    """Assess every item, in order. Those that `explanations` lacks have no prediction."""
    return [
        assess(
            instance,
            dataset.judgments_of(instance.id),
            explanations.get(instance.id),
            verdicts=dataset.verdicts_of(instance.id),
            options=options,
            skills=skills,
        )
        for instance in dataset.instances
    ]

"""What is learned from all the judgments together, and then applied to one instance at a time."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation
from shouldknow.analysis.crowd.aggregation import CrowdSkills, aggregate, fit_crowd_skills, has_own_rationale, voting
from shouldknow.analysis.evaluation.plausibility import measure_plausibility
from shouldknow.analysis.metrics.cuts import EvidenceRule
from shouldknow.analysis.metrics.units import in_unit

_DEFAULT_THRESHOLD = 1 / 3
"""What XCrowd's CoNLL04 judgments calibrate to."""
_HIGHEST_THRESHOLD = 0.5
"""However well people agree, a model with most of its weight on their words has the right reasons."""
_ENOUGH_CASES = 20


class FittedState(BaseModel):
    skills: CrowdSkills = CrowdSkills()
    wrong_reasons_below: float = _DEFAULT_THRESHOLD
    held_out_cases: int = 0
    held_out_flagged: float | None = None
    """The share of annotators' own rationales that the threshold would flag."""
    exhaustive: bool = True
    evidence: EvidenceRule = EvidenceRule()
    """The rule for pre-fill."""


def calibrate(
    dataset: Dataset, options: AnalysisOptions, explanations: Mapping[str, Explanation] | None = None
) -> FittedState:
    """With `explanations`, by instance id, the rule for pre-fill is fitted too."""
    skills = fit_crowd_skills(dataset, options)
    compared = measure_plausibility(dataset, explanations, options, skills, options.unit) if explanations else None
    shares = sorted(_held_out_shares(dataset, options, skills))
    if options.wrong_reasons_below is not None:
        threshold = options.wrong_reasons_below
    elif len(shares) >= _ENOUGH_CASES:
        allowed = min(int(options.false_alarm_rate * len(shares)), len(shares) - 1)
        threshold = min(shares[allowed], _HIGHEST_THRESHOLD)
    else:
        threshold = round(_DEFAULT_THRESHOLD, 9)
    return FittedState(
        skills=skills,
        wrong_reasons_below=threshold,
        held_out_cases=len(shares),
        held_out_flagged=sum(share < threshold for share in shares) / len(shares) if shares else None,
        exhaustive=dataset.exhaustive,
        evidence=compared.rule if compared else EvidenceRule(unit=options.unit),
    )


def _held_out_shares(dataset: Dataset, options: AnalysisOptions, skills: CrowdSkills) -> Iterator[float]:
    """Each annotator in the model's place, against the others who judged the same instance."""
    for instance in dataset.instances:
        judgments = in_unit(instance, dataset.judgments_of(instance.id), options.unit)
        if options.winners_only:
            marks = list(aggregate(judgments, options=options, skills=skills).rationales)
        else:
            marks = [judgment.highlights for judgment in voting(judgments) if has_own_rationale(judgment, options)]
        marks = [rationale - instance.entity_words for rationale in marks]
        for index, own in enumerate(marks):
            others = frozenset[int]().union(*marks[:index], *marks[index + 1 :])
            if own and others:
                yield round(len(own & others) / len(own), 9)

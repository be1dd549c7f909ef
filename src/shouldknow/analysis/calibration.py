"""What is learned from all the judgments together, and then applied to one instance at a time."""

from collections.abc import Iterator, Sequence, Set
from math import fsum

from pydantic import BaseModel

from shouldknow.analysis.crowd.consensus import CrowdSkills, aggregate, fit_crowd_skills
from shouldknow.analysis.options import AnalysisOptions
from shouldknow.analysis.records import Dataset, Instance

_DEFAULT_THRESHOLD = 1 / 3
"""What XCrowd's CoNLL04 judgments calibrate to."""
_HIGHEST_THRESHOLD = 0.5
"""However well people agree, a model with most of its weight on their words has the right reasons."""
_ENOUGH_CASES = 20


class Calibration(BaseModel):
    skills: CrowdSkills = CrowdSkills()
    wrong_reasons_below: float = _DEFAULT_THRESHOLD
    held_out_cases: int = 0
    held_out_flagged: float | None = None
    """The share of annotators' own rationales that the threshold would flag."""


def supported_share(instance: Instance, weights: Sequence[float], marked: Set[int]) -> float | None:
    """The share of positive context weight that lies on `marked`. None if either side has no context."""
    positive = {p: weight for p, weight in enumerate(weights) if weight > 0 and p not in instance.entity_words}
    if not positive or marked <= instance.entity_words:
        return None
    return round(fsum(weight for p, weight in positive.items() if p in marked) / fsum(positive.values()), 9)


def calibrate(dataset: Dataset, options: AnalysisOptions) -> Calibration:
    skills = fit_crowd_skills(dataset, options)
    shares = sorted(_held_out_shares(dataset, options, skills))
    if options.wrong_reasons_below is not None:
        threshold = options.wrong_reasons_below
    elif len(shares) >= _ENOUGH_CASES:
        allowed = min(int(options.false_alarm_rate * len(shares)), len(shares) - 1)
        threshold = min(shares[allowed], _HIGHEST_THRESHOLD)
    else:
        threshold = round(_DEFAULT_THRESHOLD, 9)
    return Calibration(
        skills=skills,
        wrong_reasons_below=threshold,
        held_out_cases=len(shares),
        held_out_flagged=sum(share < threshold for share in shares) / len(shares) if shares else None,
    )


def _held_out_shares(dataset: Dataset, options: AnalysisOptions, skills: CrowdSkills) -> Iterator[float]:
    """Each annotator in the model's place, against the others who judged the same instance."""
    for instance in dataset.instances:
        rationales = aggregate(dataset.judgments_of(instance.id), options=options, skills=skills).rationales
        for index, own in enumerate(rationales):
            others = frozenset[int]().union(*rationales[:index], *rationales[index + 1 :])
            share = supported_share(instance, [float(p in own) for p in range(len(instance.words))], others)
            if share is not None:
                yield share

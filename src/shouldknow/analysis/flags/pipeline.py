"""The one way to an item's flags, on files and in a live project: `fit` on the whole data set, then `apply`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from shouldknow.analysis.assessment import Assessment, assess_all
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, Flag
from shouldknow.analysis.crowd.aggregation import CrowdSkills, fit_crowd_skills
from shouldknow.analysis.evaluation.plausibility import Plausibility, plausibility_by_unit
from shouldknow.analysis.flags import detectors
from shouldknow.analysis.flags.policy import Flagged, as_reviewed, open_flags
from shouldknow.analysis.flags.thresholds import DEFAULT_THRESHOLD, calibrate_threshold, held_out_shares
from shouldknow.analysis.flags.wrong_reasons import Outcome, outcome_of, shortfall
from shouldknow.analysis.label_quality.issues import contested_doubts, is_checkable
from shouldknow.analysis.label_quality.posterior import LabelModel
from shouldknow.analysis.metrics.cuts import EvidenceRule

VERSION = 2
"""Raised when the same item and state can give other flags, so that projects assess their items again."""


class FittedState(BaseModel):
    """What was learnt from all the judgments together. A live project stores it."""

    skills: CrowdSkills = CrowdSkills()
    wrong_reasons_below: float = DEFAULT_THRESHOLD
    held_out_cases: int = 0
    held_out_flagged: float | None = None
    """The share of annotators' own rationales that the threshold would flag."""
    exhaustive: bool = True
    label_model: LabelModel | None = None
    evidence: EvidenceRule = EvidenceRule()
    """The rule for pre-fill."""


@dataclass(frozen=True)
class Fit:
    """The state, and what was worked out on the way to it."""

    state: FittedState
    items: list[Assessment]
    plausibility: tuple[Plausibility, ...]


def fit(dataset: Dataset, explanations: Mapping[str, Explanation], options: AnalysisOptions) -> Fit:
    """Learn annotators' skills, the wrong-reasons threshold, the label model and the rule for pre-fill.

    Items without judgments make no difference to the state.
    """
    skills = fit_crowd_skills(dataset, options)
    items = assess_all(dataset, explanations, options=options, skills=skills)
    plausibility = plausibility_by_unit(dataset, explanations, options, skills)
    shares, checkable = list(held_out_shares(items)), [as_reviewed(item) for item in items if is_checkable(item)]
    threshold = calibrate_threshold(shares, options)
    state = FittedState(
        skills=skills,
        wrong_reasons_below=threshold,
        held_out_cases=len(shares),
        held_out_flagged=sum(share < threshold for share in shares) / len(shares) if shares else None,
        exhaustive=dataset.exhaustive,
        label_model=LabelModel.fit(checkable, options.negative_label) if checkable else None,
        evidence=next((p.rule for p in plausibility if p.unit is options.unit), EvidenceRule(unit=options.unit)),
    )
    return Fit(state, items, plausibility)


def suspicion(item: Assessment, state: FittedState, options: AnalysisOptions) -> Outcome | None:
    """Return what testing has shown of an item whose explanation suggests the wrong reasons. None for any other."""
    threshold = state.wrong_reasons_below
    short = shortfall(item, options.negative_label, threshold=threshold, exhaustive=state.exhaustive)
    return None if short is None or is_evaluation(item.instance) else outcome_of(item, threshold=threshold)


def apply(
    item: Assessment, state: FittedState, options: AnalysisOptions, *, finished: bool, predicted: Iterable[Flag] = ()
) -> list[Flag]:
    """Return an item's open flags, most urgent first. `predicted` are its flags from `predict_flags`."""
    item = as_reviewed(item)
    return _open_flags(item, state, options, finished, predicted, contested_doubts([item], state.label_model))


def _open_flags(
    item: Assessment,
    state: FittedState,
    options: AnalysisOptions,
    finished: bool,
    predicted: Iterable[Flag],
    doubts: Mapping[str, tuple[str, float]],
) -> list[Flag]:
    negative = options.negative_label
    raised = (
        detectors.label_doubtful(item, doubts.get(item.instance.id)),
        detectors.model_disagrees(item, negative),
        detectors.wrong_reasons(item, negative, threshold=state.wrong_reasons_below, exhaustive=state.exhaustive),
        detectors.people_disagree(item),
        *predicted,
    )
    return open_flags(item, filter(None, raised), finished=finished)


def apply_all(
    dataset: Dataset,
    items: Iterable[Assessment],
    state: FittedState,
    options: AnalysisOptions,
    predicted: Mapping[str, list[Flag]],
) -> Flagged:
    """Return each item as a reviewer may see it, with its open flags."""
    unfinished, items = dataset.unfinished or (), list(map(as_reviewed, items))
    doubts = contested_doubts(items, state.label_model)
    return [
        (item, _open_flags(item, state, options, id not in unfinished, predicted.get(id, ()), doubts))
        for item in items
        for id in [item.instance.id]
    ]

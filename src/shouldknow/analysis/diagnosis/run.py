"""The analysis of a whole data set: every instance assessed and flagged, then summed up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.leakage import TrainingTexts, is_evaluation, training_texts_of
from shouldknow.analysis.core.options import AnalysisOptions, Cut
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.diagnosis.summary import Summary, summarise
from shouldknow.analysis.evaluation.global_cut import align_under_global_cut
from shouldknow.analysis.evaluation.plausibility import plausibility_by_unit
from shouldknow.analysis.flags.detectors import most_urgent_first, raise_flags
from shouldknow.analysis.flags.thresholds import FittedState, calibrate
from shouldknow.analysis.label_quality.issues import find_label_issues
from shouldknow.analysis.risk import ErrorPredictions, LabelledPrediction, Prediction, Risk, RiskInputs, predict_errors

Explained = tuple[Instance, Explanation]
_MOST_PROBED = 500
"""Interventions call the model again for each item. Beyond this many, they are only for items given as unseen."""


@dataclass(frozen=True)
class Diagnosis:
    items: tuple[Assessment, ...]
    """The instances of the data set that have an explanation."""
    unseen: tuple[Assessment, ...]
    """Other instances, which only get a risk and flags."""
    flags: Mapping[str, list[Flag]]
    """By instance id, most urgent first. Only flagged instances are here."""
    risks: Mapping[str, Risk]
    """By instance id, for the unseen instances and for those that nobody has labelled."""
    label_doubts: Mapping[str, float]
    """By instance id, the chance that the gold label is wrong."""
    summary: Summary
    calibration: FittedState

    @property
    def everything(self) -> tuple[Assessment, ...]:
        return self.items + self.unseen

    @cached_property
    def flagged(self) -> list[tuple[Assessment, list[Flag]]]:
        return most_urgent_first((item, self.flags.get(item.instance.id, [])) for item in self.everything)


def diagnose(
    dataset: Dataset,
    explanations: Mapping[str, Explanation],
    options: AnalysisOptions | None = None,
    *,
    model: Classifier | None = None,
    embed: Embed | None = None,
    training: Sequence[Instance] = (),
    evaluation: Collection[str] | None = None,
    unseen: Sequence[Explained] = (),
    extra_flags: Iterable[Flag] = (),
) -> Diagnosis:
    """Compare a model's explanations, given by instance id, with people's judgments.

    With `model`, findings are tested and faithfulness is measured. It, `embed` and the model's `training` items
    also help to foresee errors in `unseen`. Readiness rests on the ids in `evaluation`: by default on the instances
    whose metadata has `"evaluation": true`, or if there are none on all that have a label.
    """
    options = options or AnalysisOptions()
    marked = frozenset(instance.id for instance in dataset.instances if is_evaluation(instance))
    evaluation = marked or None if evaluation is None else frozenset(evaluation)
    learnt = training_texts_of(model)
    if training:
        learnt = TrainingTexts(learnt.keys | TrainingTexts.of(training).keys, complete=True)
    explanations = {i.id: learnt.mark(i, explanations[i.id]) for i in dataset.instances if i.id in explanations}
    calibration = calibrate(dataset, options)
    plausibility = plausibility_by_unit(dataset, explanations, options, calibration.skills)
    if fitted := [found.rule for found in plausibility if found.unit is options.unit]:
        calibration = calibration.model_copy(update={"evidence": fitted[0]})
    assess_one = partial(assess, options=options, skills=calibration.skills)
    items = [
        assess_one(i, dataset.judgments_of(i.id), explanations[i.id], verdicts=dataset.verdicts_of(i.id))
        for i in dataset.instances
        if i.id in explanations
    ]
    unseen = [apart_from(dataset, *pair) for pair in unseen]
    others = [
        assess_one(instance, (), _with_weights(instance, explanation), verdicts=dataset.verdicts_of(instance.id))
        for instance, explanation in unseen
        if instance.id not in explanations or instance.id not in dataset.by_id
    ]
    aids = RiskInputs(model=model, embed=embed, training=training, negative_label=options.negative_label)
    foresight = _foresee(items, unseen, evaluation or (), aids)
    label_issues = find_label_issues(items, negative_label=options.negative_label)
    flags = _flag(items + others, (*foresight.flags, *label_issues.flags, *extra_flags), options, calibration)
    aligned = [(i.instance, i.consensus.rationale, i.explanation) for i in items if i.alignment and i.explanation]
    under_global = align_under_global_cut(aligned, options.unit, every=options.cut is Cut.GLOBAL)
    if options.cut is Cut.GLOBAL:
        items = [replace(item, alignment=under_global.get(item.instance.id)) for item in items]
    summary = summarise(
        dataset,
        items,
        flags,
        under_global,
        options=options,
        calibration=calibration,
        plausibility=plausibility,
        evaluation=evaluation,
        model=model,
        risk=foresight.summary,
        label_issues=label_issues.summary,
    )
    return Diagnosis(tuple(items), tuple(others), flags, foresight.risks, label_issues.doubts, summary, calibration)


def apart_from(dataset: Dataset, instance: Instance, explanation: Explanation) -> Explained:
    """Two files often number their items alike, so an id that means another text in `dataset` gets a prefix."""
    if instance.id not in dataset.by_id or dataset.by_id[instance.id].content_key == instance.content_key:
        return instance, explanation
    id = f"unseen:{instance.id}"
    return replace(instance, id=id), replace(explanation, instance_id=id)


def _with_weights(instance: Instance, explanation: Explanation) -> Explanation:
    """An unseen prediction may come unexplained."""
    return explanation if explanation.weights else replace(explanation, weights=(0.0,) * len(instance.words))


def _foresee(
    items: Sequence[Assessment], unseen: Sequence[Explained], evaluation: Collection[str], aids: RiskInputs
) -> ErrorPredictions:
    """An evaluation item never gets a risk, which would sway the people who have yet to label it."""
    unlabelled = [
        (i.instance, i.explanation) for i in items if i.explanation and not (i.reference.label or i.consensus.votes)
    ]
    waiting = {pair[0].id: Prediction(*pair) for pair in (*unlabelled, *unseen) if pair[0].id not in evaluation}
    if not unseen and len(waiting) > _MOST_PROBED:
        aids = replace(aids, model=None)
    return predict_errors(list(filter(None, map(LabelledPrediction.of, items))), list(waiting.values()), aids)


def _flag(
    items: Sequence[Assessment], extra: Iterable[Flag], options: AnalysisOptions, calibration: FittedState
) -> dict[str, list[Flag]]:
    by_id = defaultdict(list)
    for flag in extra:
        by_id[flag.instance_id].append(flag)
    raise_for = partial(raise_flags, options=options, calibration=calibration)
    return {i.instance.id: raised for i in items if (raised := raise_for(i, extra=by_id.get(i.instance.id, ())))}

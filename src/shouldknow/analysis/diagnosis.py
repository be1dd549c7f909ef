"""The analysis of a whole data set: every instance assessed and flagged, then summed up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.calibration import Calibration, calibrate
from shouldknow.analysis.callables import Classifier, Embed
from shouldknow.analysis.flags import most_urgent_first, raise_flags
from shouldknow.analysis.held_out import align_under_global_cut
from shouldknow.analysis.options import AnalysisOptions, Cut
from shouldknow.analysis.plausibility import plausibility_by_unit
from shouldknow.analysis.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.summary import Summary, summarise


@dataclass(frozen=True)
class Diagnosis:
    items: tuple[Assessment, ...]
    """The instances that have an explanation."""
    flags: Mapping[str, list[Flag]]
    """By instance id, most urgent first. Only flagged instances are here."""
    summary: Summary
    calibration: Calibration

    @property
    def flagged(self) -> list[tuple[Assessment, list[Flag]]]:
        return most_urgent_first((item, self.flags.get(item.instance.id, [])) for item in self.items)


def diagnose(
    dataset: Dataset,
    explanations: Mapping[str, Explanation],
    options: AnalysisOptions | None = None,
    *,
    model: Classifier | None = None,
    embed: Embed | None = None,
    evaluation: Collection[str] | None = None,
    unseen: Sequence[tuple[Instance, Explanation]] = (),
    extra_flags: Iterable[Flag] = (),
) -> Diagnosis:
    """Compare a model's explanations, given by instance id, with people's judgments.

    With `model`, findings are tested and faithfulness is measured. Readiness rests on the ids in `evaluation`;
    by default on the instances whose metadata has `"evaluation": true`, or if there are none on all of them.
    """
    options = options or AnalysisOptions()
    calibration = calibrate(dataset, options)
    plausibility = plausibility_by_unit(dataset, explanations, options, calibration.skills)
    if fitted := [found.rule for found in plausibility if found.unit is options.unit]:
        calibration = calibration.model_copy(update={"evidence": fitted[0]})
    items = [
        assess(
            instance,
            dataset.judgments_of(instance.id),
            explanations[instance.id],
            verdicts=dataset.verdicts_of(instance.id),
            options=options,
            calibration=calibration,
        )
        for instance in dataset.instances
        if instance.id in explanations
    ]
    extra = defaultdict(list)
    for flag in extra_flags:
        extra[flag.instance_id].append(flag)
    flags = {
        item.instance.id: raised
        for item in items
        if (
            raised := raise_flags(item, options=options, calibration=calibration, extra=extra.get(item.instance.id, ()))
        )
    }
    aligned = [(i.instance, i.consensus.rationale, i.explanation) for i in items if i.alignment and i.explanation]
    under_global = align_under_global_cut(aligned, options.unit)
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
        evaluation=_marked_for_evaluation(dataset) if evaluation is None else frozenset(evaluation),
        model=model,
    )
    return Diagnosis(tuple(items), flags, summary, calibration)


def _marked_for_evaluation(dataset: Dataset) -> frozenset[str] | None:
    """A table holds the mark as text."""
    marks = ((instance.id, instance.meta.get("evaluation")) for instance in dataset.instances)
    return frozenset(id for id, mark in marks if str(mark).lower() in ("true", "1", "yes")) or None

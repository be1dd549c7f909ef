"""The analysis of a whole data set: every instance assessed and flagged, then summed up."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from shouldknow.analysis.alignment import Alignment, Scope, align
from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.calibration import calibrate
from shouldknow.analysis.cuts import Rule, fit_global_cuts
from shouldknow.analysis.flags import most_urgent_first, raise_flags
from shouldknow.analysis.options import AnalysisOptions, Cut
from shouldknow.analysis.records import Dataset, Explanation, Flag, stable_fraction
from shouldknow.analysis.summary import Summary, summarise

_FOLDS = 5


@dataclass(frozen=True)
class Diagnosis:
    items: tuple[Assessment, ...]
    """The instances that have an explanation."""
    flags: Mapping[str, list[Flag]]
    """By instance id, most urgent first. Only flagged instances are here."""
    summary: Summary

    @property
    def flagged(self) -> list[tuple[Assessment, list[Flag]]]:
        return most_urgent_first((item, self.flags.get(item.instance.id, [])) for item in self.items)


def diagnose(
    dataset: Dataset, explanations: Mapping[str, Explanation], options: AnalysisOptions | None = None
) -> Diagnosis:
    """Compare a model's explanations, given by instance id, with people's judgments."""
    options = options or AnalysisOptions()
    calibration = calibrate(dataset, options)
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
    flags = {
        item.instance.id: raised
        for item in items
        if (raised := raise_flags(item, options=options, calibration=calibration))
    }
    under_global = _align_under_global_cut([item for item in items if item.alignment])
    if options.cut is Cut.GLOBAL:
        items = [replace(item, alignment=under_global.get(item.instance.id)) for item in items]
    summary = summarise(dataset, items, flags, list(under_global.values()), options=options, calibration=calibration)
    return Diagnosis(tuple(items), flags, summary)


def _align_under_global_cut(items: list[Assessment]) -> dict[str, Alignment]:
    """Each instance under the one cut that suits the instances outside its fold."""
    cases = [(item.instance, item.consensus.rationale, item.explanation) for item in items if item.explanation]
    folds = [int(stable_fraction("fold", instance.split_key) * _FOLDS) for instance, _, _ in cases]

    def fit(*, context: bool) -> dict[int, Rule]:
        scopes = [(Scope.of(*case, context=context), fold) for case, fold in zip(cases, folds, strict=True)]
        cuts = fit_global_cuts([(s.human, s.weights) for s, _ in scopes if s], [f for s, f in scopes if s])
        return {fold: Rule(Cut.GLOBAL, cut) for fold, cut in cuts.items()}

    rules, context_rules = fit(context=False), fit(context=True)
    return {
        case[0].id: alignment
        for case, fold in zip(cases, folds, strict=True)
        if (alignment := align(*case, rule=rules[fold], context_rule=context_rules.get(fold)))
    }

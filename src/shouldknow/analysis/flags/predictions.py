"""Flags for items that nobody has judged: a high risk of error, or a proven rule that contradicts the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Flag
from shouldknow.analysis.flags.policy import awaits_judgment
from shouldknow.analysis.risk import ErrorPredictions, LabelledPrediction, Prediction, RiskInputs, predict_errors
from shouldknow.analysis.rules import RuleCheck


def predict_flags(
    dataset: Dataset,
    items: Sequence[Assessment],
    options: AnalysisOptions,
    inputs: RiskInputs,
    *,
    rules: bool,
    unseen: Sequence[Prediction] = (),
) -> tuple[ErrorPredictions, dict[str, list[Flag]]]:
    """Fit the risk model, and with `rules` the annotators' rules. Return the risks, and the flags by id."""
    known = list(filter(None, map(LabelledPrediction.of, items)))
    waiting = [
        (Prediction(i.instance, i.explanation), i.reference.label)
        for i in items
        if i.explanation and awaits_judgment(i)
    ]
    waiting += [(prediction, None) for prediction in unseen]
    unlabelled = {prediction.instance.id: prediction for prediction, label in waiting if label is None}
    errors = predict_errors(known, list(unlabelled.values()), inputs)
    flags = defaultdict(list)
    for flag in (*errors.flags, *(_contradictions(dataset, items, waiting, options) if rules and waiting else ())):
        flags[flag.instance_id].append(flag)
    return errors, dict(flags)


def _contradictions(
    dataset: Dataset,
    items: Sequence[Assessment],
    waiting: Sequence[tuple[Prediction, str | None]],
    options: AnalysisOptions,
) -> Iterator[Flag]:
    answered = (item.instance for item in items if item.judgments or item.reference.label)
    taught = dataset.only(instance for instance in answered if not is_evaluation(instance))
    check = RuleCheck.fit(taught, options)
    return filter(None, (check.flag(p.instance, p.explanation, reference_label=label) for p, label in waiting))

"""The analysis of a whole data set: every instance assessed and flagged, then summed up."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.core.leakage import TrainingTexts, as_evaluation, is_evaluation, training_texts_of
from shouldknow.analysis.core.options import AnalysisOptions, Cut
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.diagnosis.known_faults import due_to_shortcuts
from shouldknow.analysis.diagnosis.summary import Summary, summarise
from shouldknow.analysis.diagnosis.to_highlight import choose_to_highlight
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.evaluation.global_cut import under_global_cut
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.findings.causes import Cause, with_causes
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.flags.ablation import ablated
from shouldknow.analysis.flags.gold_only import gold_only_flags
from shouldknow.analysis.flags.pipeline import apply_all, fit, suspicion
from shouldknow.analysis.flags.policy import Flagged, as_reviewed, most_urgent_first
from shouldknow.analysis.flags.predictions import predict_flags
from shouldknow.analysis.flags.wrong_reasons import Outcome
from shouldknow.analysis.label_quality.issues import find_label_issues
from shouldknow.analysis.risk import Prediction, Risk, RiskInputs, RiskSummary, predict_errors
from shouldknow.analysis.suite.building import build_suite

Explained = tuple[Instance, Explanation]


@dataclass(frozen=True)
class Diagnosis:
    items: tuple[Assessment, ...]
    """The instances of the data set that have a prediction."""
    unseen: tuple[Assessment, ...]
    """Other instances, which only get a risk and flags."""
    flagged: Flagged
    """The items that have an open flag, most urgent first, each as a reviewer may see it."""
    risks: Mapping[str, Risk]
    """By instance id, for the unseen instances and for those that nobody has labelled."""
    label_doubts: Mapping[str, float]
    """By instance id, the chance that the gold label is wrong."""
    summary: Summary
    to_highlight: tuple[Instance, ...] = ()
    """The items whose highlights to ask for next. Empty for a project, which has its rounds."""
    suite: Suite = field(default_factory=Suite)
    """A test for each confirmed finding and each upheld flag."""
    comparison: ExplainerRanking | None = None
    """Where several explainers were tried."""

    @property
    def everything(self) -> tuple[Assessment, ...]:
        return self.items + self.unseen

    @cached_property
    def flags(self) -> dict[str, list[Flag]]:
        """By instance id, most urgent first. Only flagged instances are here."""
        return {item.instance.id: flags for item, flags in self.flagged}


@collecting_seldom()
def diagnose(
    dataset: Dataset,
    explanations: Mapping[str, Explanation],
    options: AnalysisOptions,
    *,
    model: Classifier | None = None,
    embed: Embed | None = None,
    training: Sequence[Instance] = (),
    training_rationales: Mapping[str, frozenset[int]] | None = None,
    evaluation: Collection[str] | None = None,
    unseen: Sequence[Explained] = (),
    extra_flags: Iterable[Flag] = (),
    rules: bool = False,
    settled: Callable[[Finding], bool] = lambda finding: False,
) -> Diagnosis:
    """Compare a model's explanations, given by instance id, with people's judgments.

    With `model`, findings are tested and faithfulness is measured. No score rests on a text in `training`, or on one
    that the model records as learnt. All of these and `embed` also help to predict errors in `unseen`. Readiness
    rests on the ids in `evaluation`: by default on the instances whose metadata has `"evaluation": true`, or if there
    are none on all that have a label. A project's data gets the flags that the project has, those of `rules` too.
    Flags whose cause is `settled` are closed.
    """
    of_project = dataset.unfinished is not None
    if evaluation is None:
        evaluation = {instance.id for instance in dataset.instances if is_evaluation(instance)} or None
    elif evaluation := set(evaluation):
        marked = (as_evaluation(instance) if instance.id in evaluation else instance for instance in dataset.instances)
        dataset = replace(dataset, instances=tuple(marked))
    learnt = training_texts_of(model)
    if training:
        learnt = TrainingTexts(learnt.keys | TrainingTexts.of(training).keys, complete=True)
    explanations = {i.id: learnt.mark(i, explanations[i.id]) for i in dataset.instances if i.id in explanations}
    fitted = fit(dataset, explanations, options)
    items, state = fitted.items, fitted.state
    if model:
        items = [ablated(i, model) if suspicion(i, state, options) is Outcome.UNTESTED else i for i in items]
    items = under_global_cut(items, options.unit) if options.cut is Cut.GLOBAL else items
    explained = [item for item in items if item.explanation]
    covered = items if of_project else explained

    pool = [Prediction(*_apart_from(dataset, instance, learnt.mark(instance, said))) for instance, said in unseen]
    others = [
        assess(p.instance, (), p.explanation, verdicts=dataset.verdicts_of(id), options=options, skills=state.skills)
        for p in pool
        if (id := p.instance.id) not in explanations
    ]
    inputs = RiskInputs(
        embed=embed,
        training=training,
        training_rationales=training_rationales or {},
        negative_label=options.negative_label,
    )
    pool = [prediction for prediction in pool if prediction.instance.id not in (evaluation or ())]
    risks, risk, predicted = _predict_errors(dataset, items, options, inputs, rules=rules or of_project, unseen=pool)
    # In a project, a label without votes is about to get some.
    reviewed = list(map(as_reviewed, covered))
    label_issues = find_label_issues(reviewed, state.label_model, without_votes=not of_project)
    findings = find(explained, options, exhaustive=dataset.exhaustive, model=model)
    suspects = {id for id, issue in label_issues.doubtful.items() if not issue.votes}
    if cleared := due_to_shortcuts(explained, suspects, findings.ranked, model):
        label_issues = find_label_issues(reviewed, state.label_model, cleared=cleared)
    for flag in (*extra_flags, *gold_only_flags([] if of_project else reviewed, label_issues, options.negative_label)):
        predicted.setdefault(flag.instance_id, []).append(flag)
    causes, closed = list(map(Cause.of, findings.causes)), {f.id for f in findings.causes if settled(f)}
    flagged = [pair for pair in apply_all(dataset, covered + others, state, options, predicted) if pair[1]]
    flagged = most_urgent_first(with_causes(flagged, causes, closed))
    summary = summarise(
        dataset,
        items,
        {item.instance.id: flags for item, flags in flagged},
        options=options,
        fitted=fitted,
        evaluation=evaluation,
        model=model,
        findings=findings,
        risk=risk,
        label_issues=label_issues.summary,
    )
    to_highlight = choose_to_highlight(
        [] if of_project else items,
        summary.findings.ranked,
        doubtful=label_issues.doubtful,
        negative_label=options.negative_label,
    )
    suite, doubts = build_suite(items, summary.findings.ranked, doubtful=label_issues.doubtful), label_issues.doubts
    return Diagnosis(tuple(explained), tuple(others), flagged, risks, doubts, summary, to_highlight, suite)


def _apart_from(dataset: Dataset, instance: Instance, explanation: Explanation) -> Explained:
    """Two files often number their items alike, so an id that means another text in `dataset` gets a prefix."""
    if instance.id not in dataset.by_id or dataset.by_id[instance.id].content_key == instance.content_key:
        return instance, explanation
    id = f"unseen:{instance.id}"
    return replace(instance, id=id), replace(explanation, instance_id=id)


def _predict_errors(
    dataset: Dataset,
    items: Sequence[Assessment],
    options: AnalysisOptions,
    inputs: RiskInputs,
    *,
    rules: bool,
    unseen: Sequence[Prediction],
) -> tuple[Mapping[str, Risk], RiskSummary, dict[str, list[Flag]]]:
    """Return the risks, their figures and the flags of `predict_flags`, also where only some items were explained."""
    if not all(item.explanation.weights for item in items if item.explanation):
        if not (unseen or dataset.judgments) and all(item.reference.label for item in items):
            empty = predict_errors((), (), inputs).summary
            part = replace(empty.positive, statement="Not measured: every item has a label, so no error is unknown.")
            return {}, replace(empty, positive=part), {}
        # Many were explained for being errors, which their weights would give away.
        items = [replace(i, explanation=i.explanation and replace(i.explanation, weights=())) for i in items]
    errors, flags = predict_flags(dataset, items, options, inputs, rules=rules, unseen=unseen)
    return errors.risks, errors.summary, flags

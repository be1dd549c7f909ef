"""Two models on the same items: task F1, alignment, faithfulness, robustness to other names, and findings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import is_metered, unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.counterfactuals.edits import swap_entities
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.crowd.reference import Reference, references
from shouldknow.analysis.diagnosis.comparison.measuring import ModelRun, alignment_terms, f1_terms, faithfulness_terms
from shouldknow.analysis.diagnosis.comparison.paired import Terms, pair
from shouldknow.analysis.diagnosis.comparison.records import (
    ComparisonBaselines,
    FindingChanges,
    Measure,
    ModelComparison,
)
from shouldknow.analysis.diagnosis.comparison.regressions import (
    class_regressions,
    overall_regressions,
    suite_regressions,
)
from shouldknow.analysis.evaluation.alignment import ScoreTable
from shouldknow.analysis.evaluation.global_cut import under_global_cut
from shouldknow.analysis.evaluation.sample import NOT_PREDICTED, TRAINED_ON, Coverage, why_left_out
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.suite.run import run_suite

_MOST_SWAPPED = 1000


def to_explain(dataset: Dataset, models: Sequence[Classifier], options: AnalysisOptions, most: int) -> list[Instance]:
    """Return a sample of the scored items whose label is not the negative one, those with a rationale first."""
    scored, _ = _scored(dataset, models, options)
    positive = [id for id, reference in scored.items() if reference.label != options.negative_label]
    return [dataset.by_id[id] for id in sorted(positive, key=lambda id: not scored[id].rationale)[:most]]


def compare(
    before: ModelRun, after: ModelRun, dataset: Dataset, options: AnalysisOptions, suites: Sequence[Suite] = ()
) -> ModelComparison:
    """Return each measure of both models, on the labelled items that neither was trained on, and any regressions."""
    in_suites = [r for s in suites for r in suite_regressions(run_suite(s, before.model), run_suite(s, after.model))]
    scored, coverage = _scored(dataset, (before.model, after.model), options)
    truths = {id: str(reference.label) for id, reference in scored.items()}
    instances = [replace(dataset.by_id[id], label=label) for id, label in truths.items()]
    explained = [dataset.by_id[id] for id in truths if id in before.explanations and id in after.explanations]
    terms: list[dict[Measure, Terms]] = []
    said, findings, scores = [], [], []
    skills = fit_crowd_skills(dataset, options)
    for run in (before, after):
        runner = EditRunner(run.model, instances)
        swapped = [edit.instance for i in instances[:_MOST_SWAPPED] if (edit := swap_entities(i, runner.names))]
        predictions = {instance.id: prediction for instance, prediction in unexplained(run.model, instances)}
        answers, renamed = {id: prediction.label for id, prediction in predictions.items()}, runner.answers(swapped)
        assessed = assess_all(dataset.only(explained), run.explanations, options=options, skills=skills)
        items = under_global_cut(assessed, options.unit)
        table = ScoreTable.of(items, options, skills)
        terms.append(
            {
                Measure.TASK_F1: f1_terms(answers, truths, options.negative_label),
                **alignment_terms(items, table),
                **({} if is_metered(run.model) else faithfulness_terms(run, explained)),
                Measure.SWAPPED_F1: f1_terms(renamed, truths, options.negative_label),
                Measure.SWAP_STABILITY: {
                    id: (answer == answers[id], 1)
                    for id, answer in renamed.items()
                    if truths[id] != options.negative_label and id in answers
                },
            }
        )
        said.append(answers)
        # Most findings need no explanation, and show better on all the items than on the sample.
        rest = dataset.only(dataset.by_id[id] for id in predictions if explained and id not in run.explanations)
        everything = [*items, *assess_all(rest, predictions, options=options, skills=skills)]
        findings.append(find(everything, options, exhaustive=dataset.exhaustive, model=run.model).ranked)
        scores.append(table.scores())
    paired = {
        measure: pair(first, terms[1][measure], dataset.by_id, higher_is_better=measure is not Measure.SUFFICIENCY)
        for measure, first in terms[0].items()
    }
    if (task_f1 := paired[Measure.TASK_F1]) is None:
        raise InputError("There is no item that both models gave a prediction for, so they cannot be compared.")
    both = [instance for instance in instances if all(instance.id in answers for answers in said)]
    was_right, is_right = ({id for id, answer in answers.items() if answer == truths[id]} for answers in said)
    broken = was_right - is_right
    regressions = *overall_regressions(task_f1, len(was_right - said[1].keys())), *class_regressions(both, *said)
    if unanswered := len(instances) - len(both):
        coverage = replace(coverage, scored=len(both), left_out=coverage.left_out | {NOT_PREDICTED: unanswered})
    return ModelComparison(
        before=before.version,
        after=after.version,
        explainer=", ".join(sorted({e.explainer for run in (before, after) for e in run.explanations.values()} - {""})),
        measures={measure: figures for measure, figures in paired.items() if figures},
        yardsticks=ComparisonBaselines(
            floor_before=scores[0].floor.context_f1,
            floor_after=scores[1].floor.context_f1,
            ceiling=scores[0].ceiling.context_f1,
        ),
        findings=_changes(*findings),
        corrected=len(is_right - was_right),
        broken=len(broken),
        broken_ids=tuple(id for id in dataset.by_id if id in broken),
        regressions=(*regressions, *in_suites),
        coverage=coverage,
        held_out=tuple(score.held_out for score in scores),
    )


def _scored(
    dataset: Dataset, models: Sequence[Classifier], options: AnalysisOptions
) -> tuple[dict[str, Reference], Coverage]:
    """Return the scored items' references in a stable random order, and what was left out."""
    learnt, found = reduce(or_, map(training_texts_of, models)), references(dataset, options)
    seen = {instance.id: learnt.has_seen(instance) for instance in dataset.instances}
    reasons = {id: why_left_out(reference, predicted=True, trained_on=seen[id]) for id, reference in found.items()}
    coverage = Coverage.of([(reasons[id], seen[id]) for id in found])
    if coverage.left_out[TRAINED_ON] and not coverage.scored:
        raise InputError(
            f"No item is left to compare on: {coverage.reasons}. Give items that neither model learnt from."
        )
    if not coverage.scored:
        raise InputError("No item has a label to compare the models on. Give gold labels or judgments.")
    ids = sorted((id for id in found if not reasons[id]), key=lambda id: stable_fraction("compare", id))
    return {id: found[id] for id in ids}, coverage


def _changes(before: Sequence[Finding], after: Sequence[Finding]) -> FindingChanges:
    """Return the fixed, new and remaining findings. One that a test on the model refuted counts as absent."""
    old, now = (
        {f.id: f for f in findings if f.status is not FindingStatus.NOT_CONFIRMED} for findings in (before, after)
    )
    return FindingChanges(
        fixed=tuple(finding for key, finding in old.items() if key not in now),
        new=tuple(finding for key, finding in now.items() if key not in old),
        remaining=tuple(finding for key, finding in now.items() if key in old),
    )

"""Two models on the same items: task F1, alignment, faithfulness, robustness to other names, and findings."""

from collections.abc import Sequence

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions, Cut
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.counterfactuals.edits import Names, swap_entities
from shouldknow.analysis.diagnosis.comparison.measuring import ModelRun, alignment_terms, f1_terms, faithfulness_terms
from shouldknow.analysis.diagnosis.comparison.paired import Terms, pair
from shouldknow.analysis.diagnosis.comparison.records import FindingChanges, Measure, ModelComparison, Yardsticks
from shouldknow.analysis.diagnosis.run import diagnose
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.repair.examples import Example
from shouldknow.analysis.repair.feedback import from_people

_MOST_SWAPPED = 1000


def to_explain(dataset: Dataset, options: AnalysisOptions, most: int) -> list[Instance]:
    """A sample of the items with a label other than the negative one, taking those with a rationale first."""
    positive = [example for example in _settled(dataset, options) if example.instance.label != options.negative_label]
    positive.sort(key=lambda example: not example.rationale)
    return [dataset.by_id[example.instance.id] for example in positive[:most]]


def compare(before: ModelRun, after: ModelRun, dataset: Dataset, options: AnalysisOptions) -> ModelComparison:
    instances = [example.instance for example in _settled(dataset, options)]
    truths = {instance.id: str(instance.label) for instance in instances}
    names = Names(instances)
    swapped = [edit.instance for i in instances[:_MOST_SWAPPED] if (edit := swap_entities(i, names))]
    explained = [dataset.by_id[id] for id in truths if id in before.explanations and id in after.explanations]
    terms: list[dict[Measure, Terms]] = []
    right, findings, summaries = [], [], []
    for contender in (before, after):
        if set(truths.values()).isdisjoint(contender.model.labels):
            known = ", ".join(contender.model.labels)
            raise InputError(f"No item has a label of version {contender.version} ({known}). Match them with --rename.")
        answers, renamed = contender.answers(instances), contender.answers(swapped)
        diagnosis = diagnose(
            dataset.only(explained), contender.explanations, options.model_copy(update={"cut": Cut.GLOBAL})
        )
        terms.append(
            {
                Measure.TASK_F1: f1_terms(answers, truths, options.negative_label),
                **alignment_terms(diagnosis.items),
                **faithfulness_terms(contender, explained),
                Measure.SWAPPED_F1: f1_terms(renamed, truths, options.negative_label),
                Measure.SWAP_STABILITY: {
                    id: (answer == answers[id], 1)
                    for id, answer in renamed.items()
                    if truths[id] != options.negative_label
                },
            }
        )
        right.append({id for id, answer in answers.items() if answer == truths[id]})
        findings.append(find(diagnosis.items, options, exhaustive=dataset.exhaustive, model=contender.model).ranked)
        summaries.append(diagnosis.summary)
    paired = {
        measure: pair(first, terms[1][measure], dataset.by_id, higher_is_better=measure is not Measure.SUFFICIENCY)
        for measure, first in terms[0].items()
    }
    return ModelComparison(
        before=before.version,
        after=after.version,
        explainer=", ".join(summaries[0].explainers),
        measures={measure: figures for measure, figures in paired.items() if figures},
        yardsticks=Yardsticks(
            floor_before=summaries[0].floor.context_f1,
            floor_after=summaries[1].floor.context_f1,
            ceiling=summaries[0].ceiling.context_f1,
        ),
        findings=_changes(*findings),
        corrected=len(right[1] - right[0]),
        broken=len(right[0] - right[1]),
    )


def _settled(dataset: Dataset, options: AnalysisOptions) -> list[Example]:
    """The items whose label is settled, in an order of which any first part is a fair sample."""
    examples = sorted(from_people(dataset, options), key=lambda e: stable_fraction("compare", e.instance.id))
    if not examples:
        raise InputError("No item has a label to compare the models on. Give gold labels or judgments.")
    return examples


def _changes(before: Sequence[Finding], after: Sequence[Finding]) -> FindingChanges:
    """A finding that a test on the model did not bear out counts as absent."""
    old, now = (
        {(f.kind, f.label, f.words): f for f in findings if f.status is not FindingStatus.NOT_CONFIRMED}
        for findings in (before, after)
    )
    return FindingChanges(
        fixed=tuple(finding for key, finding in old.items() if key not in now),
        new=tuple(finding for key, finding in now.items() if key not in old),
        remaining=tuple(finding for key, finding in now.items() if key in old),
    )

"""Two of a project's versions on its evaluation set."""

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.wording import shortened
from shouldknow.ls_backend.project.dataset import dataset_of
from shouldknow.ls_backend.project.findings import retest, suite_of
from shouldknow.ls_backend.project.scores import keep_scores, scores_of
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.findings import SAVED_TESTS, tests_key
from shouldknow.ls_backend.store.models import BrokenItem, ModelRecord, StoredComparison, comparison_of
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.training.comparison import compare_models

_MOST_BROKEN, _QUOTED = 50, 300


def compare_versions(
    workspace: Workspace, record: ProjectRecord, before: ModelRecord, after: ModelRecord
) -> StoredComparison:
    """Compare two versions, store that and their scores, and try the stored findings on the second."""
    store, options = workspace.store.of(record.id), record.file.analysis
    dataset, tests = dataset_of(workspace, record, store.evaluation()), store.get(SAVED_TESTS)
    if not dataset.instances:
        raise InputError("There is no evaluation set to compare them on. Draw one, and have it annotated.")
    first, second = (workspace.version_of(record, model) for model in (before, after))
    comparison = compare_models(first, second, dataset, analysis=options, suites=[suite_of(record, tests)])
    scores = []
    for model in (first, second):
        said = {instance.id: prediction for instance, prediction in unexplained(model, dataset.instances)}
        items = assess_all(dataset, said, options=options, skills=record.fitted.skills)
        scores.append(scores_of(record, dataset, items))
    broken = [
        BrokenItem(
            text=shortened(item.instance.text, _QUOTED),
            label=str(item.reference.label),
            answer=item.explanation.label if item.explanation else None,
        )
        for item in items
        if item.instance.id in comparison.broken_ids[:_MOST_BROKEN]
    ]
    stored = StoredComparison(
        comparison=comparison, before=scores[0], after=scores[1], broken=broken, tests_key=tests_key(tests)
    )
    retest(workspace, record, after.version, second, (*comparison.findings.remaining, *comparison.findings.new))
    keep_scores(workspace, record.id, {before.version: scores[0], after.version: scores[1]})
    store.put(comparison_of(before.version, after.version), stored)
    return stored

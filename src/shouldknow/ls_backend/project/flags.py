"""Running the flag pipeline on a project's stored rows, and storing what it gives."""

from collections.abc import Collection, Iterable, Sequence

from shouldknow.analysis.assessment import Assessment, assess_all
from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.findings.causes import with_causes
from shouldknow.analysis.flags.pipeline import apply_all, fit
from shouldknow.analysis.flags.policy import PREDICTED, Flagged
from shouldknow.analysis.flags.predictions import predict_flags
from shouldknow.analysis.label_quality.issues import is_contested
from shouldknow.analysis.risk import RiskInputs
from shouldknow.ls_backend.project.ablations import put_to_the_model, suspects
from shouldknow.ls_backend.project.dataset import explained_dataset
from shouldknow.ls_backend.project.tasks import ask_for_opinions
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.results import ErrorPrediction, StoredAssessment
from shouldknow.ls_backend.store.state import FINDINGS, FITTED, FITTED_REVISION, PREDICTED_FROM, REVISION
from shouldknow.ls_backend.store.tasks import TaskRecord

AT_ONCE = 200
"""Items that are assessed before other jobs get their turn at the project."""


def assess_tasks(
    workspace: Workspace, record: ProjectRecord, tasks: Iterable[TaskRecord]
) -> tuple[Dataset, list[Assessment]]:
    """Return the tasks as a data set, and each one's assessment under the stored state."""
    dataset, explanations = explained_dataset(workspace, record, tasks)
    return dataset, assess_all(dataset, explanations, options=record.file.analysis, skills=record.fitted.skills)


def flag_tasks(workspace: Workspace, record: ProjectRecord, tasks: Sequence[TaskRecord]) -> tuple[Dataset, Flagged]:
    """Return the tasks as a data set, and each item with its open flags under the stored state."""
    dataset, items = assess_tasks(workspace, record, tasks)
    return dataset, _flags_of(workspace, record, dataset, items)


def _flags_of(workspace: Workspace, record: ProjectRecord, dataset: Dataset, items: Sequence[Assessment]) -> Flagged:
    store = workspace.store.of(record.id)
    predicted, found = store.predicted_flags(record, dataset.by_id), store.get(FINDINGS)
    flagged = apply_all(dataset, items, record.fitted, record.file.analysis, predicted)
    causes = found.causes if found.explanation_key == record.explanation_key else ()
    return with_causes(flagged, causes, found.settled)


def assess_instances(project: OpenProject, instance_ids: Collection[str]) -> Flagged:
    """Return some items, each with its open flags."""
    return flag_tasks(project.workspace, project.record, project.store.work(instance_ids))[1]


def reassess(
    project: OpenProject, instance_ids: Collection[str], *, write: bool = True, tested: bool = False
) -> list[Assessment]:
    """Assess some items again and store the result. With `write`, also open or close their tasks in Label Studio.

    Unless they have been `tested`, those whose flag needs the model are left out, and returned for `settle_suspects`.
    """
    if not instance_ids:
        return []
    record, tasks = project.record, project.store.work(instance_ids)
    # Asked first: an explanation that arrives meanwhile then leaves the assessment stale, and not wrongly fresh.
    explained = project.workspace.store.explained((task.instance for task in tasks), record.explanation_key)
    dataset, items = assess_tasks(project.workspace, record, tasks)
    waiting = {item.instance.id: item for item in ([] if tested else suspects(record, items))}
    items = [item for item in items if item.instance.id not in waiting]
    flagged, key = _flags_of(project.workspace, record, dataset, items), record.assessment_key
    for task in tasks if write else ():
        ask_for_opinions(project, task)
    assessments = [
        StoredAssessment(
            instance_id=item.instance.id,
            complete=item.instance.id not in (dataset.unfinished or ()) or bool(item.verdicts),
            priority=flags[0].priority if flags else None,
            flags=[flag.kind for flag in flags],
            assessment_key=key,
            explained=item.instance.content_key in explained,
            written=write,
        )
        for item, flags in flagged
    ]
    project.store.put(REVISION, record.revision + 1)
    project.reload()
    project.store.save_assessments(assessments, replacing=set(instance_ids) - waiting.keys())
    return list(waiting.values())


def settle_suspects(workspace: Workspace, record: ProjectRecord, items: Sequence[Assessment], *, write: bool) -> None:
    """Test what `reassess` left out, without the project's lock as a model can be slow, and then assess it."""
    if items:
        for item in items:
            put_to_the_model(workspace, record, item)
        with workspace.open(record.id, afresh=False) as project:
            reassess(project, [item.instance.id for item in items], write=write, tested=True)


def refit(workspace: Workspace, project_id: int) -> None:
    """Fit the state again if any item has changed since the last fit. Annotators' jobs go on meanwhile."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    if store.get(FITTED_REVISION) == record.revision:
        return
    fitted = fit(*explained_dataset(workspace, record, store.each_work(judged=True)), record.file.analysis)
    with workspace.locked(project_id):
        if store.get(FITTED_REVISION) >= record.revision:
            return
        store.put(FITTED, fitted.state)
    # The label model moves with every judgment, but bears on few items, so it is no part of the assessment key.
    _flag_again(workspace, project_id, [item.instance.id for item in fitted.items if is_contested(item)])
    with workspace.locked(project_id):
        store.put(FITTED_REVISION, max(record.revision, store.get(FITTED_REVISION)))


def update_error_predictions(workspace: Workspace, project_id: int) -> bool:
    """Predict flags for the unjudged items, if anything has changed since the last time. Returns whether it had."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    if store.get(PREDICTED_FROM) == record.report_key:
        return False
    predictions = _error_predictions(workspace, record) if record.model_version else []
    with workspace.locked(project_id):
        store.replace_error_predictions(predictions)
        # The explanation key alone puts them to use, and leaves them due in case what follows fails.
        store.put(PREDICTED_FROM, record.explanation_key)
    before = {(id, kind) for id, kinds in store.open_flags().items() for kind in kinds if kind in PREDICTED}
    after = {(found.instance_id, flag.kind) for found in predictions for flag in found.flags}
    _flag_again(workspace, project_id, sorted({id for id, _ in before ^ after}))
    with workspace.locked(project_id):
        if store.get(PREDICTED_FROM) == record.explanation_key:
            store.put(PREDICTED_FROM, record.report_key)
    return True


@collecting_seldom()
def _error_predictions(workspace: Workspace, record: ProjectRecord) -> list[ErrorPrediction]:
    """Return them in the order in which Label Studio shows them, and so those of blind tasks last."""
    options = record.file.analysis
    dataset, items = assess_tasks(workspace, record, workspace.store.of(record.id).each_work())
    errors, flags = predict_flags(
        dataset, items, options, RiskInputs(negative_label=options.negative_label), rules=True
    )
    found, raised = [], (item for item in items if item.instance.id in flags)
    for item, still_open in apply_all(dataset, raised, record.fitted, options, flags):
        if predicted := [flag for flag in still_open if flag.kind in PREDICTED]:
            risk = errors.risks.get(item.instance.id)
            found.append(
                ErrorPrediction(instance_id=item.instance.id, risk=risk.risk if risk else None, flags=predicted)
            )

    def place(one: ErrorPrediction) -> tuple[object, ...]:
        blind = record.file.is_blind(dataset.by_id[one.instance_id])
        return blind, -one.flags[0].priority, -(one.risk or 0), one.instance_id

    return sorted(found, key=place)


def _flag_again(workspace: Workspace, project_id: int, instance_ids: Sequence[str]) -> None:
    """Store some items' flags under a new state. The items have not changed, so the revision stays."""
    store = workspace.store.of(project_id)
    for start in range(0, len(instance_ids), AT_ONCE):
        with workspace.locked(project_id) as record:
            _, flagged = flag_tasks(workspace, record, store.work(instance_ids[start : start + AT_ONCE]))
            store.update_flags({item.instance.id: flags for item, flags in flagged})

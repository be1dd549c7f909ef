"""The loop itself, for one task or a whole project. Each step can be repeated, and changes nothing twice."""

from collections.abc import Collection, Sequence

from shouldknow.ls_backend.loop.assessing import reassess
from shouldknow.ls_backend.loop.companions import connect_backend, exists, set_up_review
from shouldknow.ls_backend.loop.explaining import explain_missing
from shouldknow.ls_backend.loop.known_answers import give_hints, reuse_reviewed
from shouldknow.ls_backend.loop.publishing import publish_flags
from shouldknow.ls_backend.loop.reading import TRAINING_ROLES, read_tasks, roles_in
from shouldknow.ls_backend.loop.reviewing import read_card, read_cards
from shouldknow.ls_backend.loop.workspace import OpenProject, Workspace
from shouldknow.ls_backend.models import describe_model
from shouldknow.ls_backend.store.records import Role
from shouldknow.ls_config.editor.screen import task_data
from shouldknow.ls_config.payloads import Task


def sync_task(workspace: Workspace, project_id: int, studio_project: int, task_id: int) -> None:
    """Take up whatever has happened to one task of a project, or of its review or training project."""
    with workspace.open(project_id) as project:
        task = project.studio.task(studio_project, task_id)
        if studio_project == project.record.review_id:
            touched = read_card(project, task) if task else set()
        else:
            touched = read_tasks(project, studio_project, [task] if task else [], gone=[] if task else [task_id])
        if studio_project == project.record.training_id:
            # First of all, since the trainee's next task is about to be chosen.
            give_hints(project)
        try:
            judged = [record.instance for record in project.store.work(touched) if record.submissions]
            list(explain_missing(workspace, project.record, judged))
        finally:
            settle(project, touched)


def sync_project(workspace: Workspace, project_id: int, *, write: bool = True) -> None:
    """Read everything again. Without `write`, Label Studio is left exactly as it is."""
    _read_all(workspace, project_id, project_id, upkeep=write)
    with workspace.open(project_id) as project:
        record = project.record
        if record.training_id and not exists(project, record.training_id):
            read_tasks(project, record.training_id, [], gone=project.store.task_ids(TRAINING_ROLES))
            record.training_id = None
            project.save()
        if write and not exists(project, record.review_id):
            set_up_review(project)
            connect_backend(project)
    if record.training_id:
        _read_all(workspace, project_id, record.training_id, upkeep=write)
    with workspace.open(project_id) as project:
        if exists(project, project.record.review_id):
            read_cards(project)
        if write:
            give_hints(project)
            settle(project, None)
        else:
            reassess(project, None, write=False)


def settle(project: OpenProject, instance_ids: Collection[str] | None) -> None:
    """Draw the consequences of what the store holds for some instances, or with None for all."""
    reuse_reviewed(project)
    reassess(project, instance_ids)
    publish_flags(project)


def follow_model(workspace: Workspace, project_id: int) -> None:
    """Take up a model that was trained again in the same place."""
    record = workspace.find(project_id)
    if record.model and (version := describe_model(record.model).version) != record.model_version:
        with workspace.open(project_id) as project:
            if project.record.model == record.model:
                project.record.model_version = version
                project.save()
                settle(project, None)


def _read_all(workspace: Workspace, project_id: int, studio_project: int, *, upkeep: bool) -> None:
    after, seen = 0, set[int]()
    while True:
        # A page at a time, so that an annotator's job never waits for the whole project.
        with workspace.open(project_id) as project:
            page = project.studio.page(studio_project, after=after)
            if not page:
                unseen = project.store.task_ids(roles_in(project, studio_project)) - seen
                gone = [id for id in unseen if project.studio.task(studio_project, id) is None]
                read_tasks(project, studio_project, [], gone=gone)
                return
            read_tasks(project, studio_project, page)
            if upkeep:
                _follow_project_file(project, studio_project, page)
        seen |= {task.id for task in page}
        after = page[-1].id


def _follow_project_file(project: OpenProject, studio_project: int, page: Sequence[Task]) -> None:
    """Reword tasks whose questions have changed, and take our pre-fills off those that are now blind."""
    tasks = {task.id: task for task in page}
    for record in project.store.tasks_by_id(tasks, roles_in(project, studio_project)):
        task = tasks[record.task_id or 0]
        if project.record.attachment is None and record.role is not Role.HINT:
            used = [submission.judgment.label for submission in record.submissions]
            data = task_data(project.file, record.instance, also=used)
            if any(task.data.get(key) != data[key] for key in ("question", "options")):
                project.studio.merge_data(studio_project, task.id, {key: data[key] for key in ("question", "options")})
        if task.predictions and record.role is not Role.HINT and project.file.is_blind(record.instance.id):
            ours = {prefill.model_version for prefill in project.store.prefills([record.instance.content_key])}
            used_ids = {annotation.parent_prediction for annotation in task.annotations}
            project.studio.delete_predictions(
                p.id for p in task.predictions if p.model_version in ours and p.id not in used_ids
            )

"""Reading annotators' tasks from Label Studio into the store."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from shouldknow.analysis.records import Instance
from shouldknow.analysis.words import instance_from_text
from shouldknow.ls_backend.loop.workspace import OpenProject, codec_for
from shouldknow.ls_backend.store.records import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Answer, Codec, Submission
from shouldknow.ls_config.editor.controls import Controls
from shouldknow.ls_config.editor.drawn import read_drawn
from shouldknow.ls_config.editor.screen import KEY
from shouldknow.ls_config.editor.spans import shown_text
from shouldknow.ls_config.payloads import Task

WORK_ROLES = (Role.WORK, Role.HONEYPOT)
TRAINING_ROLES = (Role.TRAINING, Role.HINT)


def roles_in(project: OpenProject, studio_project: int) -> tuple[Role, ...]:
    return WORK_ROLES if studio_project == project.record.id else TRAINING_ROLES


def attached_instance(task: Task, controls: Controls) -> Instance | None:
    """The instance of a task that its user made. None if it has no text."""
    text = shown_text(task.data, controls)
    return instance_from_text(str(task.id), text) if text.strip() else None


def read_tasks(project: OpenProject, studio_project: int, tasks: Sequence[Task], gone: Iterable[int] = ()) -> set[str]:
    """Store what `tasks` hold now, and that those in `gone` are no more. Returns the work instances touched."""
    roles = roles_in(project, studio_project)
    before = {r.key: r for r in project.store.tasks_by_id([*(task.id for task in tasks), *gone], roles)}
    if project.record.attachment:
        placed = _attached(project, tasks)
    else:
        codec = project.codec
        if tasks and roles is TRAINING_ROLES:
            codec = codec_for(project.record, project.studio.project(studio_project).label_config)
        placed = _own(project, tasks, codec, roles)
    after = {key: _unlinked(record) for key, record in before.items()}
    for task, record in placed:
        seen = {"task_id": task.id, "created_at": task.created_at, "annotations": len(task.answers)}
        seen |= {"overlap": task.overlap, "is_labeled": task.is_labeled}
        after[record.key] = record.model_copy(update=seen | {"shown_flag": project.columns.shown(task.data)})
    project.store.save_tasks(record for key, record in after.items() if record != before.get(key))
    return {record.instance.id for record in after.values() if record.role is Role.WORK}


def _unlinked(record: TaskRecord) -> TaskRecord:
    return record.model_copy(update={"task_id": None, "submissions": [], "shown_flag": None})


def _own(
    project: OpenProject, tasks: Sequence[Task], codec: Codec, roles: tuple[Role, ...]
) -> list[tuple[Task, TaskRecord]]:
    records = project.store.tasks_by_key(str(task.data.get(KEY)) for task in tasks)
    placed = []
    for task in tasks:
        record = records.get(str(task.data.get(KEY)))
        # A task that someone added by hand, or copied from another, is not ours to read.
        if record and record.role in roles and record.task_id in (None, task.id):
            placed.append((task, records.pop(record.key)))
    return _with_submissions(project, placed, codec)


def _attached(project: OpenProject, tasks: Sequence[Task]) -> list[tuple[Task, TaskRecord]]:
    controls, name_of = project.codec.controls, project.workspace.people.name
    readable = [(task, instance) for task in tasks if (instance := attached_instance(task, controls))]
    if not controls.drawn:
        placed = [(task, TaskRecord(key=i.id, role=Role.WORK, instance=i)) for task, i in readable]
        return _with_submissions(project, placed, project.codec)
    return [
        (task, TaskRecord(key=instance.id, role=Role.WORK, instance=instance, submissions=submissions))
        for task, _ in readable
        for instance, submissions in read_drawn(task, controls, name_of=name_of, negative_label=project.file.negative)
    ]


def _with_submissions(
    project: OpenProject, placed: list[tuple[Task, TaskRecord]], codec: Codec
) -> list[tuple[Task, TaskRecord]]:
    served: dict[str, list[Answer]] = defaultdict(list)
    for prefill in project.store.prefills(r.instance.content_key for task, r in placed if task.answers):
        served[prefill.content_key].append(prefill.answer)

    def submissions(task: Task, record: TaskRecord) -> list[Submission]:
        # In training the first try counts, or the hint could be copied into the earlier answer.
        first_tries = {s.annotation_id: s for s in record.submissions if record.role is Role.TRAINING}
        instance, name_of = record.instance, project.workspace.people.name
        read = (
            first_tries.get(annotation.id)
            or codec.submission(
                instance, task, annotation, name_of(annotation.completed_by), served[instance.content_key]
            )
            for annotation in task.answers
        )
        return [submission for submission in read if submission]

    return [(task, record.model_copy(update={"submissions": submissions(task, record)})) for task, record in placed]

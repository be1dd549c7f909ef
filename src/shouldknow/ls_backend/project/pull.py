"""Reading annotators' tasks from Label Studio into the store."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.annotations.fields import as_name, plain
from shouldknow.analysis.io.formats.annotations.markup import only_label
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.results import read_markup
from shouldknow.ls_backend.project.submissions import TaskReader, namer
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace, codec_for
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import LINKED_TYPES
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Answer, Codec
from shouldknow.ls_config.editor.drawn import DrawnTask
from shouldknow.ls_config.editor.screen import KEY
from shouldknow.ls_config.payloads import StudioPrediction, StudioTask
from shouldknow.ls_config.scheme import ProjectFile

WORK_ROLES = (Role.WORK, Role.HONEYPOT, Role.RETIRED)
TRAINING_ROLES = (Role.TRAINING, Role.RESULT, Role.HINT)
UNREADABLE = "read task "
Placed = list[tuple[StudioTask, TaskRecord]]


def roles_in(project: OpenProject, studio_project: int) -> tuple[Role, ...]:
    """Return the roles of the tasks that a Label Studio project holds."""
    return WORK_ROLES if studio_project == project.record.id else TRAINING_ROLES


def attached_instance(task: StudioTask, controls: Controls) -> Instance | None:
    """Return the instance of a task that its user made, or None if it has no text."""
    text = controls.text_of(task.data)
    return instance_from_text(str(task.id), text) if text.strip() else None


def gold_label(task: StudioTask, field: str, file: ProjectFile) -> str | None:
    """Return the gold label in a field of a task's data. Raises `InputError` if the project has no such label."""
    value = task.data.get(field)
    return None if value is None else _offered(file, task, "gold label", as_name(value if plain(value) else str(value)))


def predicted_label(
    task: StudioTask, prediction: StudioPrediction | None, controls: Controls, file: ProjectFile
) -> str | None:
    """Return the label of a stored prediction. Raises `InputError` if the project has no such label."""
    labels = read_markup(prediction.result, controls, controls.text_of(task.data)).labels if prediction else ()
    return _offered(file, task, "predicted label", only_label(labels))


def _offered(file: ProjectFile, task: StudioTask, what: str, label: str | None) -> str | None:
    if not label or not file.unknown([label]):
        return file.renaming.label(label) if label else None
    if spelt := {name.casefold(): name for name in file.label_names}.get(label.casefold()):
        return spelt
    raise InputError(
        f"Task {task.id} has the {what} {label[:80]!r}, and the project offers {', '.join(file.label_names)}. "
        "Correct it, or list it under `replaces` of the right label in a --project-file."
    )


def instances_of(
    workspace: Workspace, record: ProjectRecord, codec: Codec, tasks: Sequence[StudioTask]
) -> list[Instance | None]:
    """Return the instance to pre-fill for each task that Label Studio asks about."""
    if record.attachment is None:
        keys = [str(task.data.get(KEY)) for task in tasks]
        known = workspace.store.of(record.id).tasks_by_key(keys)
        return [known[key].instance if key in known else None for key in keys]
    found: list[Instance | None] = [None] * len(tasks)
    for number, task in enumerate(tasks if record.attachment.prefill else ()):
        with suppress(InputError):
            found[number] = attached_instance(task, codec.controls)
    return found


def read_tasks(
    project: OpenProject, studio_project: int, tasks: Sequence[StudioTask], gone: Collection[int] = ()
) -> set[str]:
    """Store what `tasks` hold now, and that those in `gone` are no more. Returns the work instances touched."""
    roles = roles_in(project, studio_project)
    before = {r.key: r for r in project.store.tasks_by_id([*(task.id for task in tasks), *gone], roles)}
    codec = project.codec
    if tasks and roles is TRAINING_ROLES:
        codec = codec_for(project.record, project.studio.project(studio_project).label_config)
    read = partial(_attached, project) if project.record.attachment else partial(_own, project, codec, roles)
    placed, unreadable = _sparing_the_rest(read, tasks)
    before = {key: record for key, record in before.items() if record.task_id not in unreadable}
    project.store.clear_failures(
        f"{UNREADABLE}{id}" for id in {*(task.id for task in tasks), *gone} - unreadable.keys()
    )
    for task_id, error in unreadable.items():
        project.store.record_failure(f"{UNREADABLE}{task_id}", error)
    after = {key: _unlinked(record) for key, record in before.items()}
    for task, record in placed:
        seen = {"task_id": task.id, "created_at": task.created_at, "annotations": len(task.answers)}
        seen |= {"overlap": task.overlap, "is_labeled": task.is_labeled}
        after[record.key] = record.model_copy(update=seen | {"shown_flag": project.columns.shown(task.data)})
    changed = [record for key, record in after.items() if record != before.get(key)]
    project.store.save_tasks(changed)
    project.store.note({*(task.id for task in tasks), *gone} - {record.task_id for record in changed})
    return {record.instance.id for record in after.values() if record.role in (Role.WORK, Role.RETIRED)}


def unreadable_tasks(project: OpenProject) -> set[int]:
    """Return the numbers of the tasks that could not be read."""
    return {int(name.removeprefix(UNREADABLE)) for name in project.store.failures() if name.startswith(UNREADABLE)}


def _sparing_the_rest(
    read: Callable[[Sequence[StudioTask]], Placed], tasks: Sequence[StudioTask]
) -> tuple[Placed, dict[int, Exception]]:
    """Return what can be read of `tasks`, and the errors of the rest. A script can store anything in a task."""
    try:
        return read(tasks), {}
    except ServiceError:
        raise
    except Exception as error:
        if len(tasks) == 1:
            return [], {tasks[0].id: error}
    each = [_sparing_the_rest(read, [task]) for task in tasks]
    return [pair for placed, _ in each for pair in placed], {id: e for _, failed in each for id, e in failed.items()}


def _unlinked(record: TaskRecord) -> TaskRecord:
    return record.model_copy(update={"task_id": None, "submissions": [], "skips": {}, "shown_flag": None})


def _own(project: OpenProject, codec: Codec, roles: tuple[Role, ...], tasks: Sequence[StudioTask]) -> Placed:
    records = project.store.tasks_by_key(str(task.data.get(KEY)) for task in tasks)
    placed = []
    for task in tasks:
        record = records.get(str(task.data.get(KEY)))
        # A task that someone added by hand, or copied from another, is not ours to read.
        if record and record.role in roles and record.task_id in (None, task.id):
            placed.append((task, records.pop(record.key)))
    return _with_submissions(project, placed, codec)


def _attached(project: OpenProject, tasks: Sequence[StudioTask]) -> Placed:
    controls, file, attachment = project.codec.controls, project.file, project.record.attachment
    assert attachment is not None
    known, placed = project.store.tasks_by_key(str(task.id) for task in tasks), []
    for task in tasks:
        if (instance := attached_instance(task, controls)) is None:
            continue
        meta = {field: task.data[field] for field in file.analysis.by if field in task.data}
        instance = replace(instance, label=gold_label(task, attachment.gold, file), meta=meta)
        record = known.get(instance.id) or TaskRecord(key=instance.id, role=Role.WORK, instance=instance)
        prediction = task.prediction(project.record.stored_predictions)
        label = predicted_label(task, prediction, controls, file)
        predicted = (label, prediction.score) if prediction and label else None
        placed.append((task, record.model_copy(update={"instance": instance, "predicted": predicted})))
    if controls.drawn:
        return _pairs(project, placed, negatives=attachment.negatives)
    return _with_submissions(project, placed, project.codec)


def _pairs(project: OpenProject, texts: Placed, *, negatives: bool) -> Placed:
    """Return a record for each pair of entities in `texts`, and keep the types that are newly linked."""
    controls, file, version = project.codec.controls, project.file, project.record.stored_predictions
    drawn = [(task, DrawnTask(task, whole.instance, controls, task.prediction(version))) for task, whole in texts]
    types = set(project.store.get(LINKED_TYPES)) if negatives else set()
    if negatives and (new := {pair for _, drawing in drawn for pair in drawing.linked_types()} - types):
        project.store.put(LINKED_TYPES, sorted(types := types | new))
    name_of, placed = namer(project, project.store.tasks_by_id((task.id for task, _ in texts), WORK_ROLES)), []
    for task, drawing in drawn:
        for instance, submissions, label in drawing.items(name_of, file.negative, types):
            # A prediction's score is for all its links together.
            predicted = (name, None) if (name := _offered(file, task, "predicted label", label)) else None
            fields: dict[str, Any] = {"instance": instance, "submissions": submissions, "predicted": predicted}
            placed.append((task, TaskRecord(key=instance.id, role=Role.WORK, **fields)))
    return placed


def _with_submissions(project: OpenProject, placed: Placed, codec: Codec) -> Placed:
    served: dict[str, list[Answer]] = defaultdict(list)
    for prefill in project.store.prefills(r.instance.content_key for task, r in placed if task.annotations):
        served[prefill.content_key].append(prefill.answer)
    return [(task, TaskReader(project, codec, task, r, served[r.instance.content_key]).read()) for task, r in placed]

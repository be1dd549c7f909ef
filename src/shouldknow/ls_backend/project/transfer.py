"""Moving a project's data in and out: import, in which a repeat adds nothing, and export."""

import logging
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import filterfalse
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import (
    LeakageFilter,
    as_evaluation,
    is_evaluation,
    share_to_reserve,
    training_texts_of,
)
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.crowd.qualification import KnownAnswer
from shouldknow.analysis.crowd.reference import LabelSource, Reference, references
from shouldknow.analysis.io.formats.jsonl import record_of, spans_in_file
from shouldknow.analysis.report.tables import item_record
from shouldknow.ls_backend.models import describe_model
from shouldknow.ls_backend.project.dataset import reserve_of
from shouldknow.ls_backend.project.flags import flag_tasks
from shouldknow.ls_backend.project.pull import read_tasks
from shouldknow.ls_backend.project.sync import recompute, sync_project
from shouldknow.ls_backend.project.tasks import adopt, payload, place
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.state import FINDINGS
from shouldknow.ls_backend.store.tasks import Role, TaskRecord, VerdictRecord
from shouldknow.ls_config.scheme import ProjectFile

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
"""When imported verdicts are taken to have been given, so that any given here comes after them."""
_AT_ONCE = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    tasks: int
    judgments: int
    honeypots: int
    training: int
    already_there: int
    evaluation: int = 0
    held_out: int = 0
    """Items that were left out, because their documents or texts are set aside for the evaluation set."""


def import_data(
    workspace: Workspace,
    project_id: int,
    datasets: dict[Role, Dataset],
    *,
    honeypot_share: float = 0,
    evaluation: int = 0,
) -> Imported:
    """Add the tasks, judgments and verdicts that the project lacks, and return how many.

    `honeypot_share` of the new work that has a gold label also serves as honeypots.
    With `evaluation`, the work is a pool, and only what brings the evaluation set to that size is drawn from it.
    """
    if workspace.find(project_id).attachment:
        raise InputError(f"Project {project_id} is your own, so import into it with Label Studio, then `sync`.")
    # First learn what is there, including what an import that was cut short left behind.
    sync_project(workspace, project_id, write=False)
    with workspace.open(project_id) as project:
        datasets = {role: project.file.renaming.dataset(dataset) for role, dataset in datasets.items()}
        given = datasets.get(Role.WORK, Dataset(()))
        work = datasets[Role.WORK] = _drawn(project, given, evaluation) if evaluation else _not_held_out(project, given)
        left_out = 0 if evaluation else len(given.instances) - len(work.instances)
        evaluated = (*(task.instance for task in project.store.evaluation()), *filter(is_evaluation, work.instances))
        for role in datasets.keys() - {Role.WORK}:
            # Annotators are shown these answers, or a pre-fill of them.
            checks = datasets[role]
            datasets[role] = LeakageFilter((*evaluated, *filter(is_evaluation, checks.instances))).without(checks)
            left_out += len(checks.instances) - len(datasets[role].instances)
        new, present = {}, {}
        for role in (Role.WORK, Role.HONEYPOT, Role.TRAINING):
            new[role], present[role] = _sort_out(project, role, datasets.get(role, Dataset(())))
        exhaustive = project.record.exhaustive and (work.exhaustive or not work.judgments)
        project.update(exhaustive=exhaustive, reserved_share=project.record.reserved_share)
        for task in new[Role.WORK]:
            if task.instance.label and stable_fraction(project.record.salt, task.key) < honeypot_share:
                task.answer = KnownAnswer(task.instance.label)
        users = workspace.people.users_for(judgment.annotator for judgment in work.judgments)
        placements = [_with_judgments(project, task, work, users) for task in new[Role.WORK]]
        # Only the store's salt could foretell where the honeypots fall.
        places = random.Random(project.record.salt)
        for task in new[Role.HONEYPOT]:
            placements.insert(places.randint(0, len(placements)), (task, payload(project, task)))
        project.store.save_tasks(task for tasks in present.values() for task in tasks)
        adopt(project, [task for task, _ in placements])
        place(project, [(task, payload(project, task)) for task in new[Role.TRAINING]])
    for start in range(0, len(placements), _AT_ONCE):
        with workspace.open(project_id) as project:
            # Some may have been adopted, or imported by another process meanwhile.
            part = placements[start : start + _AT_ONCE]
            known = project.store.tasks_by_key(task.key for task, _ in part)
            place(project, [entry for entry in part if not (entry[0].key in known and known[entry[0].key].task_id)])
    with workspace.open(project_id) as project:
        added = _add_judgments(project, present[Role.WORK], work, users)
        _add_verdicts(project, work)
    recompute(workspace, project_id)
    return Imported(
        tasks=len(new[Role.WORK]),
        judgments=added + sum(len(work.judgments_of(task.instance.id)) for task in new[Role.WORK]),
        honeypots=len(new[Role.HONEYPOT]) + sum(task.answer is not None for task in new[Role.WORK]),
        training=len(new[Role.TRAINING]),
        already_there=sum(map(len, present.values())),
        evaluation=sum(is_evaluation(task.instance) for task in new[Role.WORK]),
        held_out=left_out,
    )


def _drawn(project: OpenProject, pool: Dataset, size: int) -> Dataset:
    record, tasks = project.record, project.store.work()
    if record.reserved_share is None:
        # Stored by the caller, once the import is known to fit.
        record = record.model_copy(update={"reserved_share": share_to_reserve(size, len(pool.instances))})
        project.record = record
    ids = {task.instance.id for task in tasks}
    placed = (task.instance for task in project.store.tasks(*Role) if task.task_id is not None)
    used = LeakageFilter(filterfalse(is_evaluation, placed))
    learnt = training_texts_of((spec := project.workspace.spec_of(record)) and describe_model(spec))
    free = [i for i in pool.instances if i.id not in ids and not used.holds(i) and not learnt.has_seen(i)]
    wanted = size - sum(is_evaluation(task.instance) for task in tasks)
    if len(free) < wanted:
        log.warning("Only %d items have texts and documents that the project has not used, not %d.", len(free), wanted)
    return pool.only(reserve_of(project.workspace, record).draw(free, wanted))


def _not_held_out(project: OpenProject, dataset: Dataset) -> Dataset:
    reserve = reserve_of(project.workspace, project.record)
    held = [instance for instance in dataset.instances if reserve.holds(instance) and not is_evaluation(instance)]
    left_out = {instance.id for instance in held} - {t.instance.id for t in project.store.work(i.id for i in held)}
    return dataset.only(instance for instance in dataset.instances if instance.id not in left_out)


def check_fit(file: ProjectFile, dataset: Dataset) -> None:
    """Refuse data that has a label which the project lacks, or lacks the entities that it needs."""
    labels = (r.label for records in (dataset.instances, dataset.judgments, dataset.verdicts) for r in records)
    if unknown := file.unknown(filter(None, labels)):
        raise InputError(
            f"The data has the label {unknown[0]!r}, and the project offers {', '.join(file.label_names)}. "
            "Add it to the project file, and run `shouldknow project create` again."
        )
    if file.task == "relation" and (bare := next((i for i in dataset.instances if i.types is None), None)):
        raise InputError(f"{bare.id!r} lacks a subject or an object, which a relation project needs. Add them.")


def _sort_out(project: OpenProject, role: Role, dataset: Dataset) -> tuple[list[TaskRecord], list[TaskRecord]]:
    """Return the new tasks and those already there, once it is clear that all of them fit the project."""
    file = project.file
    check_fit(file, dataset)
    # Known answers are told apart by content, since small files of them often share ids such as 1, 2, 3.
    keys = [project.record.key(role, i.id if role is Role.WORK else i.content_key) for i in dataset.instances]
    known = project.store.tasks_by_key(keys)
    retired = {task.instance.id: key for key, task in known.items() if task.role is Role.RETIRED}
    known |= {retired[task.instance.id]: task for task in project.store.tasks_of(retired, Role.WORK)}
    new, present, answers = {}, [], {} if role is Role.WORK else references(dataset, file.analysis)
    for key, instance in zip(keys, dataset.instances, strict=True):
        answer = None if role is Role.WORK else _known_answer(instance, answers[instance.id])
        if key in known and known[key].task_id is None and is_evaluation(known[key].instance):
            instance = as_evaluation(instance)
        if key not in known or known[key].task_id is None:
            new[key] = TaskRecord(
                key=known[key].key if key in known else key, role=role, instance=instance, answer=answer
            )
        elif known[key].instance.content_key != instance.content_key:
            raise InputError(f"The project already has another text with the id {instance.id!r}. Give it a new id.")
        else:
            kept = known[key].instance if instance.label is None else instance
            if is_evaluation(kept) != is_evaluation(known[key].instance):
                # The evaluation set is frozen: nothing joins or leaves it by being imported again.
                kept = replace(kept, meta=known[key].instance.meta)
            present.append(known[key].model_copy(update={"instance": kept, "answer": answer or known[key].answer}))
    if hidden := [i.id for i in dataset.instances if i.label and i.label not in file.offered(i)]:
        log.warning("The type filter hides the gold label of %d items, such as %r.", len(hidden), hidden[0])
    return list(new.values()), present


def _known_answer(instance: Instance, reference: Reference) -> KnownAnswer:
    if reference.label is None or reference.source is LabelSource.CROWD:
        cause = "no undisputed" if instance.label else "no"
        raise InputError(f'{instance.id!r} has {cause} "label", which a training task or honeypot needs. Add it.')
    return KnownAnswer(reference.label, reference.rationale, str(instance.meta.get("hint") or ""))


def _with_judgments(
    project: OpenProject, task: TaskRecord, dataset: Dataset, users: dict[str, int]
) -> tuple[TaskRecord, dict[str, Any]]:
    judgments = dataset.judgments_of(task.instance.id)
    annotations = [project.codec.imported_annotation(task.instance, j, users[j.annotator]) for j in judgments]
    return task, payload(project, task, labels=[j.label for j in judgments]) | {"annotations": annotations}


def _add_judgments(project: OpenProject, present: list[TaskRecord], dataset: Dataset, users: dict[str, int]) -> int:
    """Annotate tasks that were already there, for the annotators whom they do not have yet."""
    added = 0
    for record in present:
        assert record.task_id is not None
        earlier = project.store.tasks_of([record.instance.id], Role.RETIRED) if record.reopened_at else []
        annotators = {s.judgment.annotator for task in (*earlier, record) for s in task.submissions}
        fresh = [j for j in dataset.judgments_of(record.instance.id) if j.annotator not in annotators]
        for judgment in fresh:
            annotation = project.codec.imported_annotation(record.instance, judgment, users[judgment.annotator])
            project.studio.add_annotation(record.task_id, annotation)
        if fresh and (task := project.studio.task(project.record.id, record.task_id)):
            read_tasks(project, project.record.id, [task])
        added += len(fresh)
    return added


def _add_verdicts(project: OpenProject, dataset: Dataset) -> None:
    """Store the verdicts that the project lacks, going by their content, after those imported before."""
    records = project.store.verdicts({verdict.instance_id for verdict in dataset.verdicts})
    held = Counter(project.file.renaming.verdict(record.verdict) for record in records)
    latest = {record.verdict.instance_id: record.at for record in records if record.at.year == _LONG_AGO.year}
    for verdict in dataset.verdicts:
        held[verdict] -= 1
        if held[verdict] < 0:
            at = latest[verdict.instance_id] = latest.get(verdict.instance_id, _LONG_AGO) + timedelta(seconds=1)
            source = f"imported {at:%j-%H%M%S} {verdict.instance_id}"
            project.store.replace_verdicts(source, [VerdictRecord(verdict=verdict, at=at)])


def export_records(project: OpenProject) -> Iterator[dict[str, Any]]:
    """Yield each item's line of the export: its judgments and verdicts, and what they add up to."""
    dataset, flagged = flag_tasks(project.workspace, project.record, project.store.work())
    found = project.store.get(FINDINGS)
    current = found.causes if found.explanation_key == project.record.explanation_key else []
    ruled = {id: cause for cause in reversed(current) for id in cause.instance_ids}
    for item, flags in flagged:
        record, outcome = record_of(dataset, item.instance), item_record(item, flags)
        record["aggregate"] |= {
            "label": item.consensus.label,
            "votes": item.consensus.votes,
            "highlights": spans_in_file(item.instance, item.consensus.rationale),
            **{key: outcome[key] for key in ("tie", "predicted", "f1", "context_f1", "flags", "verdict")},
        }
        if (cause := ruled.get(item.instance.id)) and cause.id in found.settled:
            record["aggregate"]["cause"] = {"finding": cause.id, "ruling": found.settled[cause.id]}
        yield record

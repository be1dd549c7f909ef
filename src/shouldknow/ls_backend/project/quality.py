"""Tasks with known answers: those that come from a review, and whose judgments count by them."""

from collections.abc import Iterator
from typing import Any

from shouldknow.analysis.core.leakage import LeakageFilter
from shouldknow.analysis.crowd.qualification import Attempt, KnownAnswer, QualificationAttempts, rate_annotators
from shouldknow.ls_backend.project.dataset import first_tries
from shouldknow.ls_backend.project.flags import assess_instances
from shouldknow.ls_backend.project.tasks import ask_for_opinions, payload, place, withdraw
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.annotators import EXEMPT
from shouldknow.ls_backend.store.tasks import Role, TaskRecord

Wanted = tuple[TaskRecord, dict[str, Any]]


def reuse_reviewed(project: OpenProject) -> None:
    """Add or withdraw the training tasks and honeypots that verdicts ask for."""
    if project.record.attachment is None:
        for role in (Role.TRAINING, Role.HONEYPOT):
            present = [task for task in project.store.tasks(role) if task.from_review]
            _reconcile(project, present, list(_reused(project, role)))


def _reused(project: OpenProject, role: Role) -> Iterator[Wanted]:
    asked = {
        record.verdict.instance_id: record.verdict
        for record in project.store.verdicts()
        if (record.as_training if role is Role.TRAINING else record.as_honeypot)
    }
    # Annotators are shown these answers, or a pre-fill of them.
    evaluated = LeakageFilter(task.instance for task in (project.store.evaluation() if asked else ()))
    for item, _ in assess_instances(project, asked):
        if item.reference.label is None or evaluated.holds(item.instance):
            continue
        answer = KnownAnswer(item.reference.label, item.reference.rationale, asked[item.instance.id].note)
        key = project.record.key(role, "review", item.instance.id)
        task = TaskRecord(key=key, role=role, instance=item.instance, answer=answer, from_review=True)
        yield task, payload(project, task)


def _reconcile(project: OpenProject, present: list[TaskRecord], wanted: list[Wanted]) -> None:
    answers = {task.key: task.answer for task, _ in wanted}
    for task in present:
        if task.key not in answers and withdraw(project, task):
            continue
        if task.answer != answers.get(task.key):
            project.store.save_tasks([task.model_copy(update={"answer": answers.get(task.key)})])
    # One that was imported and is gone was deleted on purpose.
    imported = {task.key for task in present if task.created_at}
    place(project, [entry for entry in wanted if entry[0].key not in imported])


def rate(project: OpenProject, *, write: bool = True) -> None:
    """Work out whose judgments count. With `write`, also open or close the tasks that have known answers."""
    seen, quality, renaming = QualificationAttempts(), project.file.quality, project.file.renaming
    for task in project.store.with_known_answers():
        assert task.answer is not None and task.created_at is not None
        training, answer = task.role is Role.TRAINING, renaming.of(task.answer)
        seen.training_added += [task.created_at] * training
        (seen.training if training else seen.honeypots).extend(
            Attempt(s.judgment.annotator, answer.accepts(renaming.of(s.judgment), task.instance, quality), s.at)
            for s in first_tries(task)
            if training or not s.judgment.abstains
        )
    qualifications = rate_annotators(seen, quality, exempt=project.store.get(EXEMPT))
    if qualifications != project.record.qualifications:
        project.store.replace_qualifications(qualifications)
        project.reload()
    for task in project.store.tasks(Role.HONEYPOT, Role.TRAINING, Role.HINT, Role.RETIRED) if write else ():
        ask_for_opinions(project, task)

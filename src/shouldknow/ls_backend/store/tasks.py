"""A project's tasks, submissions, review cards and verdicts. Changing one makes its assessment stale."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, and_, exists, func, update

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Instance, Verdict
from shouldknow.analysis.crowd.qualification import KnownAnswer
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.journal import JournalRows
from shouldknow.ls_backend.store.sql import chunks
from shouldknow.ls_config.editor.codec import Submission


class Role(StrEnum):
    WORK = "work"
    HONEYPOT = "honeypot"
    """Sits among the work, only to check annotators. A work task with a known answer checks them too."""
    TRAINING = "training"
    RESULT = "result"
    """A trainee's score and mistakes, served to them alone."""
    HINT = "hint"
    """Made by earlier versions, which served it to anybody. It is withdrawn or closed."""
    RETIRED = "retired"
    """Judged before a label that fits it was added. Its item has gone out again in a new task."""


class TaskRecord(BaseModel):
    """An instance's place in Label Studio, and what we last read there."""

    key: str
    role: Role
    instance: Instance
    answer: KnownAnswer | None = None
    from_review: bool = False
    addressee: str | None = None
    task_id: int | None = None
    """None before the import, and after someone deletes the task."""
    created_at: datetime | None = None
    submissions: list[Submission] = []
    predicted: tuple[str, float | None] | None = None
    """The label and score of the stored prediction, where those serve as the model."""
    annotations: int = 0
    overlap: int = 1
    is_labeled: bool = False
    shown_flag: dict[str, Any] | None = None
    warned: bool = False
    """It was marked as a likely error before anyone judged it, which may have swayed them."""
    offered: str = ""
    reopened_at: datetime | None = None
    """When it took the place of a retired task."""
    flagged: bool = False
    """It has been on a review card, so an answer that changes now may have been copied from there."""
    skips: dict[int, str] = {}
    """For each annotation that is marked as a skip, its digest when we first saw that."""
    shown: str = ""
    """A digest of the result that it shows."""


class CardRecord(BaseModel):
    """A card in the review project that waits for a verdict."""

    key: str
    task_id: int
    lead_id: str
    digest: str
    text: str = ""
    reason: str = ""


class VerdictRecord(BaseModel):
    verdict: Verdict
    at: datetime
    as_training: bool = False
    as_honeypot: bool = False


_TASK, _ASSESSMENT = tables.tasks.c, tables.assessments.c
# Written so that it can use no index: SQLite would otherwise prefer that one, and scan the project for each row.
_PRESENT = func.coalesce(_TASK.task_id, 0) > 0
IS_WORK = and_(_PRESENT, _TASK.role == Role.WORK)
_SERVED = and_(_PRESENT, _TASK.role.in_([Role.WORK, Role.HONEYPOT]))


def is_explained(explanation_key: str) -> ColumnElement[bool]:
    """Return the condition that a task's instance has a stored explanation."""
    stored = tables.explanations.c
    return exists().where(stored.content_key == _TASK.content_key, stored.explanation_key == explanation_key)


class TaskRows(JournalRows):
    def tasks(self, *roles: Role) -> list[TaskRecord]:
        """Return the tasks with these roles, whether or not they are in Label Studio."""
        return self._tasks(_TASK.role.in_(roles))

    def tasks_by_key(self, keys: Iterable[str]) -> dict[str, TaskRecord]:
        return {task.key: task for part in chunks(keys) for task in self._tasks(_TASK.key.in_(part))}

    def tasks_by_id(self, task_ids: Iterable[int], roles: Collection[Role]) -> list[TaskRecord]:
        return [t for part in chunks(task_ids) for t in self._tasks(_TASK.task_id.in_(part), _TASK.role.in_(roles))]

    def tasks_of(self, instance_ids: Iterable[str], role: Role) -> list[TaskRecord]:
        """Return some instances' tasks with this role, whether or not they are in Label Studio."""
        parts = chunks(instance_ids)
        return [task for part in parts for task in self._tasks(_TASK.instance_id.in_(part), _TASK.role == role)]

    def task_ids(self, roles: Collection[Role], *, after: int = 0) -> set[int]:
        return set(
            self._values(self._select(tables.tasks, _TASK.task_id).where(_TASK.task_id > after, _TASK.role.in_(roles)))
        )

    def work(self, instance_ids: Iterable[str] | None = None) -> list[TaskRecord]:
        """Return the work tasks that are in Label Studio: all, or those of some instances."""
        if instance_ids is None:
            return self._tasks(IS_WORK)
        return [task for task in self.tasks_of(instance_ids, Role.WORK) if task.task_id is not None]

    def each_work(self, *, judged: bool = False) -> Iterator[TaskRecord]:
        """Yield all that `work` returns, or that `judged` does, holding only a few hundred at a time."""
        ids = self._values(self._select(tables.tasks, _TASK.task_id).where(IS_WORK, *[_TASK.judged] * judged))
        for part in chunks(sorted(ids)):
            yield from (task for task in self.tasks_by_id(part, [Role.WORK]) if task.submissions or not judged)

    def first_work(self) -> list[TaskRecord]:
        """Return the first work task outside the evaluation set, if there is one."""
        query = self._select(tables.tasks, _TASK.record).where(IS_WORK, ~_TASK.evaluation).order_by(_TASK.task_id)
        return [TaskRecord.model_validate_json(record) for record in self._values(query.limit(1))]

    def judged(self) -> list[TaskRecord]:
        return self._tasks(IS_WORK, _TASK.judged)

    def evaluation(self) -> list[TaskRecord]:
        return self._tasks(IS_WORK, _TASK.evaluation)

    def unplaced(self) -> list[TaskRecord]:
        return self._tasks(~_PRESENT, _TASK.role == Role.WORK)

    def count_work(self) -> int:
        return self._count(tables.tasks, IS_WORK)

    def with_known_answers(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.has_answer)

    def showing_flags(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.shows_flag)

    def unexplained(self, explanation_key: str, limit: int | None = None) -> list[str]:
        """Return the keys of the tasks that still need an explanation, judged ones first."""
        query = self._select(tables.tasks, _TASK.key).where(_SERVED, ~is_explained(explanation_key))
        return self._values(query.order_by(_TASK.judged.desc(), _TASK.task_id).limit(limit))

    def unoffered(self, explanation_key: str, offer: str) -> list[str]:
        """Return the keys of the explained tasks whose pre-fill has not been sent to Label Studio as `offer`."""
        query = self._select(tables.tasks, _TASK.key).where(
            _SERVED, _TASK.offered != offer, is_explained(explanation_key)
        )
        return self._values(query.order_by(_TASK.task_id))

    def save_tasks(self, tasks: Iterable[TaskRecord], *, outdating: bool = True) -> None:
        """Store tasks, and mark their assessments stale unless `outdating` is off."""
        tasks = list(tasks)
        with self.engine.begin() as connection:
            if outdating:
                self._outdate(connection, (task.instance.id for task in tasks if task.role is Role.WORK))
                self._drop_verdicts_on_other_texts(connection, tasks)
            self._save_in(connection, tables.tasks, [(task, _columns(task)) for task in tasks])
            self._note_in(connection, {task.task_id for task in tasks if task.task_id})

    def outdate(self, instance_ids: Iterable[str]) -> None:
        """Mark some items' assessments stale."""
        with self.engine.begin() as connection:
            self._outdate(connection, instance_ids)

    def delete_task(self, key: str) -> None:
        self._delete(tables.tasks, _TASK.key == key)

    def cards(self) -> list[CardRecord]:
        return sorted(self._load(tables.cards, CardRecord), key=lambda card: card.task_id)

    def save_card(self, card: CardRecord) -> None:
        with self.engine.begin() as connection:
            self._save_in(connection, tables.cards, [(card, {"key": card.key})])
            self._note_in(connection, [card.task_id])

    def delete_card(self, key: str, task_id: int) -> None:
        with self.engine.begin() as connection:
            self._delete_in(connection, tables.cards, tables.cards.c.key == key)
            self._note_in(connection, [task_id])

    def verdicts(self, instance_ids: Iterable[str] | None = None) -> list[VerdictRecord]:
        """Return all verdicts, or those of some instances, oldest first."""
        table = tables.verdicts
        parts = [[]] if instance_ids is None else [[table.c.instance_id.in_(part)] for part in chunks(instance_ids)]
        found = (record for part in parts for record in self._load(table, VerdictRecord, *part))
        return sorted(found, key=lambda record: (record.at, record.verdict.instance_id))

    def verdicts_from(self, source: str) -> list[VerdictRecord]:
        """Return the verdicts that came from one card."""
        return self._load(tables.verdicts, VerdictRecord, tables.verdicts.c.source == source)

    def replace_verdicts(self, source: str, records: Sequence[VerdictRecord]) -> set[str]:
        """Set the verdicts that came from one card. Returns the instances for which that changed anything."""
        table = tables.verdicts
        before = self.verdicts_from(source)
        differing = [r for r in before if r not in records] + [r for r in records if r not in before]
        changed = {record.verdict.instance_id for record in differing}
        if changed:
            with self.engine.begin() as connection:
                self._delete_in(connection, table, table.c.source == source)
                entries = [(r, {"instance_id": r.verdict.instance_id, "source": source}) for r in records]
                self._save_in(connection, table, entries)
                self._outdate(connection, changed)
        return changed

    def _drop_verdicts_on_other_texts(self, connection: Connection, tasks: Sequence[TaskRecord]) -> None:
        """Delete the verdicts of ids that now name another text. Label Studio reuses a deleted task's number."""
        work = {task.key: task.instance for task in tasks if task.role is Role.WORK}
        for part in chunks(work):
            stored = connection.execute(
                self._select(tables.tasks, _TASK.key, _TASK.content_key).where(_TASK.key.in_(part))
            )
            if ids := [work[row.key].id for row in stored if work[row.key].content_key != row.content_key]:
                self._delete_in(connection, tables.verdicts, tables.verdicts.c.instance_id.in_(ids))

    def _outdate(self, connection: Connection, instance_ids: Iterable[str]) -> None:
        mine = update(tables.assessments).where(_ASSESSMENT.project_id == self.project_id).values(assessment_key="")
        for part in chunks(instance_ids):
            connection.execute(mine.where(_ASSESSMENT.instance_id.in_(part)))

    def _tasks(self, *conditions: ColumnElement[bool]) -> list[TaskRecord]:
        return sorted(self._load(tables.tasks, TaskRecord, *conditions), key=lambda t: (t.task_id or 0, t.key))


def _columns(task: TaskRecord) -> dict[str, Any]:
    return {
        "key": task.key,
        "role": task.role.value,
        "instance_id": task.instance.id,
        "content_key": task.instance.content_key,
        "task_id": task.task_id,
        "judged": bool(task.submissions),
        "has_answer": task.answer is not None,
        "shows_flag": task.shown_flag is not None,
        "evaluation": is_evaluation(task.instance),
        "offered": task.offered,
    }

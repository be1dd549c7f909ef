"""A project's tasks, and what was last concluded about each. A change to a task makes its outcome stale."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, update

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.records import Role, StoredAssessment, TaskRecord
from shouldknow.ls_backend.store.rows import Rows
from shouldknow.ls_backend.store.sql import chunks, upsert

_TASK, _OUTCOME = tables.tasks.c, tables.outcomes.c
# Written so that it can use no index: SQLite would otherwise prefer that one, and scan the project for each row.
_PRESENT = func.coalesce(_TASK.task_id, 0) > 0
_WORK = and_(_PRESENT, _TASK.role == Role.WORK)
_SERVED = and_(_PRESENT, _TASK.role.in_([Role.WORK, Role.HONEYPOT]))


def _explained(method: str) -> ColumnElement[bool]:
    stored = tables.explanations.c
    return exists().where(stored.content_key == _TASK.content_key, stored.method == method)


class TaskRows(Rows):
    def tasks(self, *roles: Role) -> list[TaskRecord]:
        """Whether or not they are in Label Studio."""
        return self._tasks(_TASK.role.in_(roles))

    def tasks_by_key(self, keys: Iterable[str]) -> dict[str, TaskRecord]:
        return {task.key: task for part in chunks(keys) for task in self._tasks(_TASK.key.in_(part))}

    def tasks_by_id(self, task_ids: Iterable[int], roles: Collection[Role]) -> list[TaskRecord]:
        return [t for part in chunks(task_ids) for t in self._tasks(_TASK.task_id.in_(part), _TASK.role.in_(roles))]

    def tasks_of(self, instance_ids: Iterable[str], role: Role) -> list[TaskRecord]:
        """Whether or not they are in Label Studio."""
        parts = chunks(instance_ids)
        return [task for part in parts for task in self._tasks(_TASK.instance_id.in_(part), _TASK.role == role)]

    def task_ids(self, roles: Collection[Role], *, after: int = 0) -> set[int]:
        return set(
            self._values(self._select(tables.tasks, _TASK.task_id).where(_TASK.task_id > after, _TASK.role.in_(roles)))
        )

    def work(self, instance_ids: Iterable[str] | None = None) -> list[TaskRecord]:
        """The work tasks that are in Label Studio: all, or those of some instances."""
        if instance_ids is None:
            return self._tasks(_WORK)
        return [task for task in self.tasks_of(instance_ids, Role.WORK) if task.task_id is not None]

    def judged(self) -> list[TaskRecord]:
        return self._tasks(_WORK, _TASK.judged)

    def evaluation(self) -> list[TaskRecord]:
        return self._tasks(_WORK, _TASK.evaluation)

    def unplaced(self) -> list[TaskRecord]:
        return self._tasks(~_PRESENT, _TASK.role == Role.WORK)

    def count_work(self) -> int:
        return self._count(tables.tasks, _WORK)

    def with_known_answers(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.has_answer, _TASK.role != Role.HINT)

    def showing_flags(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.shows_flag)

    def unexplained(self, method: str, limit: int | None = None) -> list[str]:
        """The keys of the tasks that still need an explanation, judged ones first."""
        query = self._select(tables.tasks, _TASK.key).where(_SERVED, ~_explained(method))
        return self._values(query.order_by(_TASK.judged.desc(), _TASK.task_id).limit(limit))

    def unoffered(self, method: str, offer: str) -> list[str]:
        """The keys of the explained tasks whose pre-fill has not been sent to Label Studio as `offer`."""
        query = self._select(tables.tasks, _TASK.key).where(_SERVED, _TASK.offered != offer, _explained(method))
        return self._values(query.order_by(_TASK.task_id))

    def save_tasks(self, tasks: Iterable[TaskRecord], *, outdating: bool = True) -> None:
        """Without `outdating`, the change is one that no outcome depends on."""
        tasks = list(tasks)
        with self.engine.begin() as connection:
            self._save_in(connection, tables.tasks, [(task, _columns(task)) for task in tasks])
            if outdating:
                self._outdate(connection, (task.instance.id for task in tasks if task.role is Role.WORK))

    def delete_task(self, key: str) -> None:
        self._delete(tables.tasks, _TASK.key == key)

    def stale(self, basis: str, method: str, *, unwritten: bool) -> list[str]:
        """The instances whose outcome is missing, left over, or drawn from something that has changed since."""
        own = and_(_OUTCOME.project_id == _TASK.project_id, _OUTCOME.instance_id == _TASK.instance_id)
        holds = [_OUTCOME.basis == basis, or_(_OUTCOME.explained, ~_explained(method).correlate(tables.tasks))]
        fresh = exists().where(own, *holds, *[_OUTCOME.written] * unwritten)
        behind = self._select(tables.tasks, _TASK.instance_id).where(_WORK, ~fresh)
        left_over = self._select(tables.outcomes, _OUTCOME.instance_id).where(~exists().where(own, _WORK))
        return self._values(behind.order_by(_TASK.judged.desc(), _TASK.task_id)) + self._values(left_over)

    def save_outcomes(self, outcomes: Sequence[StoredAssessment], *, replacing: Collection[str]) -> None:
        with self.engine.begin() as connection:
            for part in chunks(set(replacing) - {outcome.instance_id for outcome in outcomes}):
                self._delete_in(connection, tables.outcomes, _OUTCOME.instance_id.in_(part))
            upsert(connection, tables.outcomes, [vars(o) | {"project_id": self.project_id} for o in outcomes])

    def most_urgent(self, limit: int | None) -> list[str]:
        query = self._select(tables.outcomes, _OUTCOME.instance_id).where(_OUTCOME.priority.is_not(None))
        # Sorted here too, since databases differ in how they order text.
        ordered = query.add_columns(_OUTCOME.priority).order_by(_OUTCOME.priority.desc(), _OUTCOME.instance_id)
        with self.engine.connect() as connection:
            rows = connection.execute(ordered.limit(limit)).all()
        return [id for id, _ in sorted(rows, key=lambda row: (-row[1], row[0]))]

    def count_complete(self) -> int:
        return self._count(tables.outcomes, _OUTCOME.complete)

    def count_flags(self) -> Counter[str]:
        flagged = self._values(self._select(tables.outcomes, _OUTCOME.flags).where(_OUTCOME.priority.is_not(None)))
        return Counter(kind for flags in flagged for kind in flags)

    def _unjudged(self, instance_id: ColumnElement[str]) -> ColumnElement[bool]:
        own = _TASK.project_id == self.project_id, _TASK.instance_id == instance_id
        return exists().where(*own, _WORK, ~_TASK.judged)

    def _outdate(self, connection: Connection, instance_ids: Iterable[str]) -> None:
        mine = update(tables.outcomes).where(_OUTCOME.project_id == self.project_id).values(basis="")
        for part in chunks(instance_ids):
            connection.execute(mine.where(_OUTCOME.instance_id.in_(part)))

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

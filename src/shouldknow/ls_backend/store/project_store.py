"""One project's rows in the store."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Engine, Select, Table, delete, exists, func, select

from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.records import (
    CardRecord,
    Failure,
    Outcome,
    Prefill,
    ProjectRecord,
    Role,
    TaskRecord,
    VerdictRecord,
)
from shouldknow.ls_backend.store.sql import chunks, upsert

Record = TypeVar("Record", bound=BaseModel)
_TASK = tables.tasks.c
_PRESENT = _TASK.task_id.is_not(None)


@dataclass(frozen=True)
class ProjectStore:
    engine: Engine
    project_id: int

    def save_project(self, record: ProjectRecord) -> None:
        self._save(tables.projects, [(record, {"review_id": record.review_id, "training_id": record.training_id})])

    def tasks(self, *roles: Role) -> list[TaskRecord]:
        """Whether or not they are in Label Studio."""
        return self._tasks(_TASK.role.in_(roles))

    def tasks_by_key(self, keys: Iterable[str]) -> dict[str, TaskRecord]:
        return {task.key: task for part in chunks(keys) for task in self._tasks(_TASK.key.in_(part))}

    def tasks_by_id(self, task_ids: Iterable[int], roles: Collection[Role]) -> list[TaskRecord]:
        return [t for part in chunks(task_ids) for t in self._tasks(_TASK.task_id.in_(part), _TASK.role.in_(roles))]

    def task_ids(self, roles: Collection[Role]) -> set[int]:
        return set(self._values(self._select(tables.tasks, _TASK.task_id).where(_PRESENT, _TASK.role.in_(roles))))

    def work(self, instance_ids: Iterable[str] | None = None) -> list[TaskRecord]:
        """The work tasks that are in Label Studio: all, or those of some instances."""
        parts = [[]] if instance_ids is None else [[_TASK.instance_id.in_(part)] for part in chunks(instance_ids)]
        return [task for part in parts for task in self._tasks(_PRESENT, _TASK.role == Role.WORK, *part)]

    def with_known_answers(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.has_answer, _TASK.role != Role.HINT)

    def showing_flags(self) -> list[TaskRecord]:
        return self._tasks(_PRESENT, _TASK.shows_flag)

    def unexplained(self, method: str) -> list[str]:
        """The keys of the tasks that still need an explanation, judged ones first."""
        stored = tables.explanations.c
        explained = exists().where(stored.content_key == _TASK.content_key, stored.method == method)
        query = self._select(tables.tasks, _TASK.key).where(_PRESENT, _TASK.role.in_([Role.WORK, Role.HONEYPOT]))
        return self._values(query.where(~explained).order_by(_TASK.judged.desc(), _TASK.task_id))

    def save_tasks(self, tasks: Iterable[TaskRecord]) -> None:
        def columns(task: TaskRecord) -> dict[str, Any]:
            return {
                "key": task.key,
                "role": task.role.value,
                "instance_id": task.instance.id,
                "content_key": task.instance.content_key,
                "task_id": task.task_id,
                "judged": bool(task.submissions),
                "has_answer": task.answer is not None,
                "shows_flag": task.shown_flag is not None,
            }

        self._save(tables.tasks, [(task, columns(task)) for task in tasks])

    def delete_task(self, key: str) -> None:
        self._delete(tables.tasks, _TASK.key == key)

    def save_outcomes(self, outcomes: Sequence[Outcome], *, replacing: Collection[str] | None) -> None:
        """Put `outcomes` in place of those of some instances, or with None of all."""
        table = tables.outcomes
        mine = delete(table).where(table.c.project_id == self.project_id)
        with self.engine.begin() as connection:
            for part in [None] if replacing is None else chunks(replacing):
                connection.execute(mine if part is None else mine.where(table.c.instance_id.in_(part)))
            upsert(connection, table, [vars(outcome) | {"project_id": self.project_id} for outcome in outcomes])

    def most_urgent(self, limit: int | None) -> list[str]:
        columns = tables.outcomes.c
        query = self._select(tables.outcomes, columns.instance_id).where(columns.priority.is_not(None))
        return self._values(query.order_by(columns.priority.desc(), columns.instance_id).limit(limit))

    def count_complete(self) -> int:
        return self._values(self._select(tables.outcomes, func.count()).where(tables.outcomes.c.complete))[0]

    def count_flags(self) -> Counter[str]:
        columns = tables.outcomes.c
        flagged = self._values(self._select(tables.outcomes, columns.outcome).where(columns.priority.is_not(None)))
        return Counter(kind for outcome in flagged for kind in outcome["flags"])

    def cards(self) -> list[CardRecord]:
        return sorted(self._load(tables.cards, CardRecord), key=lambda card: card.task_id)

    def save_card(self, card: CardRecord) -> None:
        self._save(tables.cards, [(card, {"key": card.key})])

    def delete_card(self, key: str) -> None:
        self._delete(tables.cards, tables.cards.c.key == key)

    def verdicts(self) -> list[VerdictRecord]:
        """Oldest first."""
        return sorted(self._load(tables.verdicts, VerdictRecord), key=lambda record: record.at)

    def replace_verdicts(self, source: str, records: Sequence[VerdictRecord]) -> set[str]:
        """Set the verdicts that came from one card. Returns the instances for which that changed anything."""
        table = tables.verdicts
        before = self._load(table, VerdictRecord, table.c.source == source)
        changed = [r for r in before if r not in records] + [r for r in records if r not in before]
        if changed:
            self._save(table, [(r, {"instance_id": r.verdict.instance_id, "source": source}) for r in records])
            kept = [record.verdict.instance_id for record in records]
            self._delete(table, table.c.source == source, table.c.instance_id.not_in(kept))
        return {record.verdict.instance_id for record in changed}

    def prefills(self, content_keys: Iterable[str]) -> list[Prefill]:
        column = tables.prefills.c.content_key
        return [p for part in chunks(content_keys) for p in self._load(tables.prefills, Prefill, column.in_(part))]

    def save_prefill(self, prefill: Prefill) -> None:
        keys = {"content_key": prefill.content_key, "model_version": prefill.model_version}
        self._save(tables.prefills, [(prefill, keys)])

    def failures(self) -> dict[str, Failure]:
        return {failure.subject: failure for failure in self._load(tables.failures, Failure)}

    def record_failure(self, subject: str, message: str) -> None:
        earlier = self.failures().get(subject)
        failure = Failure(subject=subject, message=message, attempts=earlier.attempts + 1 if earlier else 1)
        self._save(tables.failures, [(failure, {"subject": subject})])

    def clear_failures(self, subjects: Iterable[str]) -> None:
        for part in chunks(self.failures().keys() & set(subjects)):
            self._delete(tables.failures, tables.failures.c.subject.in_(part))

    def _select(self, table: Table, column: ColumnElement[Any]) -> Select[Any]:
        return select(column).select_from(table).where(table.c.project_id == self.project_id)

    def _values(self, query: Select[Any]) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def _load(self, table: Table, kind: type[Record], *conditions: ColumnElement[bool]) -> list[Record]:
        query = self._select(table, table.c.record).where(*conditions)
        return [kind.model_validate_json(record) for record in self._values(query)]

    def _tasks(self, *conditions: ColumnElement[bool]) -> list[TaskRecord]:
        return sorted(self._load(tables.tasks, TaskRecord, *conditions), key=lambda t: (t.task_id or 0, t.key))

    def _save(self, table: Table, entries: Sequence[tuple[BaseModel, dict[str, Any]]]) -> None:
        rows = [row | {"project_id": self.project_id, "record": record.model_dump_json()} for record, row in entries]
        with self.engine.begin() as connection:
            upsert(connection, table, rows)

    def _delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        with self.engine.begin() as connection:
            connection.execute(delete(table).where(table.c.project_id == self.project_id, *conditions))

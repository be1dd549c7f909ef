"""What was computed: explanations, assessments, error predictions, pre-fills and reports."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from pydantic import BaseModel, TypeAdapter, field_validator
from sqlalchemy import Engine, Text, and_, bindparam, cast, exists, func, or_, select, update

from shouldknow.analysis.core.records import Explanation, Flag, FlagKind, Instance
from shouldknow.analysis.findings.records import finding_id
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.sql import PARAMETERS, chunks, upsert
from shouldknow.ls_backend.store.state import PREDICTED_FROM, StateRows
from shouldknow.ls_backend.store.tasks import IS_WORK, is_explained
from shouldknow.ls_config.editor.codec import Answer


class Prefill(BaseModel):
    """Exactly what was served, which may come from a cheaper explainer than the one that we align."""

    content_key: str
    model_version: str
    answer: Answer
    score: float | None


class StoredAssessment(BaseModel):
    instance_id: str
    complete: bool
    priority: int | None
    """Of the most urgent open flag."""
    flags: list[FlagKind]
    assessment_key: str
    """`ProjectRecord.assessment_key` when it was drawn."""
    explained: bool
    written: bool
    """Its task in Label Studio was opened or closed to match."""


class ErrorPrediction(BaseModel):
    """Why the model is probably wrong about an item that nobody has judged."""

    instance_id: str
    risk: float | None
    flags: list[Flag]


class ReportRecord(BaseModel):
    at: datetime
    report_key: str
    """`ProjectRecord.report_key` when it was made."""
    model_version: str | None
    figures: dict[str, float | str | None]
    findings: dict[str, str]
    """Each claim, by its finding's id."""

    @field_validator("findings")
    @classmethod
    def _by_id(cls, findings: dict[str, str]) -> dict[str, str]:
        return {finding_id(key) if " " in key else key: claim for key, claim in findings.items()}

    @property
    def key(self) -> str:
        return f"{self.at:%Y-%m-%d-%H%M%S}"


_TASK, _ASSESSMENT = tables.tasks.c, tables.assessments.c
_EXPLANATION = TypeAdapter(Explanation)


class ExplanationRows:
    """Explanations, which all projects share."""

    engine: Engine

    def explanations(self, instances: Iterable[Instance], explanation_key: str) -> dict[str, Explanation]:
        """Return the stored explanations by instance id."""
        columns, remaining, found = tables.explanations.c, iter(instances), {}
        query = select(columns.content_key, columns.record).where(columns.explanation_key == explanation_key)
        settings: Mapping[str, Any] = {}
        with self.engine.connect() as connection:
            while part := list(islice(remaining, PARAMETERS)):
                rows = connection.execute(query.where(columns.content_key.in_({i.content_key for i in part})))
                stored = {key: _EXPLANATION.validate_json(record) for key, record in rows}
                for instance in part:
                    if explanation := stored.get(instance.content_key):
                        settings = settings if explanation.settings == settings else explanation.settings
                        found[instance.id] = replace(explanation, instance_id=instance.id, settings=settings)
        return found

    def explained(self, instances: Iterable[Instance], explanation_key: str) -> set[str]:
        """Return the content keys of the instances that have an explanation."""
        columns = tables.explanations.c
        query = select(columns.content_key).where(columns.explanation_key == explanation_key)
        with self.engine.connect() as connection:
            parts = chunks(instance.content_key for instance in instances)
            return {key for part in parts for key in connection.scalars(query.where(columns.content_key.in_(part)))}

    def save_explanations(self, explained: Iterable[tuple[Instance, Explanation]], explanation_key: str) -> None:
        rows = [
            {
                "content_key": instance.content_key,
                "explanation_key": explanation_key,
                "record": _EXPLANATION.dump_json(e).decode(),
            }
            for instance, e in explained
        ]
        with self.engine.begin() as connection:
            upsert(connection, tables.explanations, rows)


class ResultRows(StateRows):
    def stale(self, assessment_key: str, explanation_key: str, *, unwritten: bool) -> list[str]:
        """Return the ids whose assessment is missing, left over, or made from something that has changed since."""
        own = and_(_ASSESSMENT.project_id == _TASK.project_id, _ASSESSMENT.instance_id == _TASK.instance_id)
        holds = [
            _ASSESSMENT.assessment_key == assessment_key,
            or_(_ASSESSMENT.explained, ~is_explained(explanation_key).correlate(tables.tasks)),
        ]
        fresh = exists().where(own, *holds, *[_ASSESSMENT.written] * unwritten)
        behind = self._select(tables.tasks, _TASK.instance_id).where(IS_WORK, ~fresh)
        left_over = self._select(tables.assessments, _ASSESSMENT.instance_id).where(~exists().where(own, IS_WORK))
        return self._values(behind.order_by(_TASK.judged.desc(), _TASK.task_id)) + self._values(left_over)

    def save_assessments(self, assessments: Sequence[StoredAssessment], *, replacing: Collection[str]) -> None:
        with self.engine.begin() as connection:
            for part in chunks(set(replacing) - {assessment.instance_id for assessment in assessments}):
                self._delete_in(connection, tables.assessments, _ASSESSMENT.instance_id.in_(part))
            upsert(connection, tables.assessments, [vars(o) | {"project_id": self.project_id} for o in assessments])

    def update_flags(self, flags: Mapping[str, Sequence[Flag]]) -> None:
        """Replace the flags of some stored assessments, by instance id. A stale one stays stale."""
        own = _ASSESSMENT.project_id == self.project_id, _ASSESSMENT.instance_id == bindparam("id")
        rows = [
            {"id": id, "flags": [flag.kind for flag in raised], "priority": raised[0].priority if raised else None}
            for id, raised in flags.items()
        ]
        if rows:
            with self.engine.begin() as connection:
                connection.execute(update(tables.assessments).where(*own), rows)

    def most_urgent(self, limit: int | None) -> list[str]:
        """Return the ids of the flagged items whose task is complete, most urgent first."""
        query = self._select(tables.assessments, _ASSESSMENT.instance_id, _ASSESSMENT.priority)
        query = query.where(_ASSESSMENT.priority.is_not(None), _ASSESSMENT.complete)
        with self.engine.connect() as connection:
            rows = connection.execute(query.order_by(_ASSESSMENT.priority.desc(), _ASSESSMENT.instance_id).limit(limit))
            # Sorted here too, since databases differ in how they order text.
            return [row.instance_id for row in sorted(rows, key=lambda row: (-row.priority, row.instance_id))]

    def open_flags(self) -> dict[str, list[str]]:
        """Return the kinds of each flagged item's open flags, by instance id."""
        query = self._select(tables.assessments, _ASSESSMENT.instance_id, _ASSESSMENT.flags)
        with self.engine.connect() as connection:
            return {r.instance_id: r.flags for r in connection.execute(query.where(_ASSESSMENT.priority.is_not(None)))}

    def flagged(self, instance_ids: Collection[str]) -> list[str]:
        """Return those of the items that have an open flag, in the order given."""
        query = self._select(tables.assessments, _ASSESSMENT.instance_id, _ASSESSMENT.priority)
        with self.engine.connect() as connection:
            parts = (connection.execute(query.where(_ASSESSMENT.instance_id.in_(ids))) for ids in chunks(instance_ids))
            found = {row.instance_id for rows in parts for row in rows if row.priority is not None}
        return [id for id in instance_ids if id in found]

    def count_flags(self) -> dict[FlagKind, int]:
        """Return how many flags of each kind are open."""
        kinds = cast(_ASSESSMENT.flags, Text)
        query = self._select(tables.assessments, kinds, func.count()).where(_ASSESSMENT.priority.is_not(None))
        with self.engine.connect() as connection:
            rows = [(json.loads(row[0]), row[-1]) for row in connection.execute(query.group_by(kinds))]
        return {kind: sum(count for listed, count in rows if kind in listed) for kind in FlagKind}

    def count_complete(self) -> int:
        return self._count(tables.assessments, _ASSESSMENT.complete)

    def prefills(self, content_keys: Iterable[str]) -> list[Prefill]:
        column = tables.prefills.c.content_key
        return [p for part in chunks(content_keys) for p in self._load(tables.prefills, Prefill, column.in_(part))]

    def save_prefills(self, prefills: Iterable[Prefill]) -> None:
        entries = [(p, {"content_key": p.content_key, "model_version": p.model_version}) for p in prefills]
        self._save(tables.prefills, entries)

    def error_predictions(self, record: ProjectRecord) -> list[ErrorPrediction]:
        """Return the most urgent error predictions whose instance still has no judgment."""
        limit = record.file.likely_errors if self._predicted_by(record) else 0
        table = tables.error_predictions
        own = _TASK.project_id == self.project_id, _TASK.instance_id == table.c.instance_id
        query = self._select(table, table.c.record).where(exists().where(*own, IS_WORK, ~_TASK.judged))
        return [ErrorPrediction.model_validate_json(r) for r in self._values(query.order_by(table.c.rank).limit(limit))]

    def predicted_flags(self, record: ProjectRecord, instance_ids: Iterable[str]) -> dict[str, list[Flag]]:
        """Return the flags that were last predicted for some items, by instance id."""
        table, parts = tables.error_predictions, chunks(instance_ids if self._predicted_by(record) else ())
        found = (row for part in parts for row in self._load(table, ErrorPrediction, table.c.instance_id.in_(part)))
        return {row.instance_id: row.flags for row in found}

    def _predicted_by(self, record: ProjectRecord) -> bool:
        """Return whether the error predictions are about the model in use, and not an earlier one."""
        return self.get(PREDICTED_FROM).startswith(record.explanation_key)

    def replace_error_predictions(self, error_predictions: Sequence[ErrorPrediction]) -> None:
        with self.engine.begin() as connection:
            self._delete_in(connection, tables.error_predictions)
            entries = [(f, {"instance_id": f.instance_id, "rank": rank}) for rank, f in enumerate(error_predictions)]
            self._save_in(connection, tables.error_predictions, entries)

    def reports(self) -> list[ReportRecord]:
        """Return the kept reports, newest first."""
        return sorted(self._load(tables.reports, ReportRecord), key=lambda report: report.at, reverse=True)

    def report_page(self, key: str) -> str | None:
        found = self._values(self._select(tables.reports, tables.reports.c.page).where(tables.reports.c.key == key))
        return zlib.decompress(found[0]).decode() if found else None

    def save_report(self, report: ReportRecord, page: str) -> None:
        self._save(tables.reports, [(report, {"key": report.key, "page": zlib.compress(page.encode())})])

    def delete_report(self, key: str) -> None:
        self._delete(tables.reports, tables.reports.c.key == key)

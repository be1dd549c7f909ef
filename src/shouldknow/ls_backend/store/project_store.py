"""One project's rows in the store."""

import zlib
from collections.abc import Iterable, Sequence

from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.records import (
    CardRecord,
    ErrorPrediction,
    Failure,
    ModelRecord,
    Prefill,
    ProjectRecord,
    ReportRecord,
    VerdictRecord,
)
from shouldknow.ls_backend.store.sql import chunks
from shouldknow.ls_backend.store.task_rows import TaskRows


class ProjectStore(TaskRows):
    def save_project(self, record: ProjectRecord) -> None:
        self._save(tables.projects, [(record, {"review_id": record.review_id, "training_id": record.training_id})])

    def forget(self) -> None:
        with self.engine.begin() as connection:
            for table in tables.metadata.tables.values():
                if "project_id" in table.c:
                    self._delete_in(connection, table)

    def cards(self) -> list[CardRecord]:
        return sorted(self._load(tables.cards, CardRecord), key=lambda card: card.task_id)

    def save_card(self, card: CardRecord) -> None:
        self._save(tables.cards, [(card, {"key": card.key})])

    def delete_card(self, key: str) -> None:
        self._delete(tables.cards, tables.cards.c.key == key)

    def verdicts(self, instance_ids: Iterable[str] | None = None) -> list[VerdictRecord]:
        """Oldest first."""
        table = tables.verdicts
        parts = [[]] if instance_ids is None else [[table.c.instance_id.in_(part)] for part in chunks(instance_ids)]
        found = (record for part in parts for record in self._load(table, VerdictRecord, *part))
        return sorted(found, key=lambda record: (record.at, record.verdict.instance_id))

    def replace_verdicts(self, source: str, records: Sequence[VerdictRecord]) -> set[str]:
        """Set the verdicts that came from one card. Returns the instances for which that changed anything."""
        table = tables.verdicts
        before = self._load(table, VerdictRecord, table.c.source == source)
        differing = [r for r in before if r not in records] + [r for r in records if r not in before]
        changed = {record.verdict.instance_id for record in differing}
        if changed:
            with self.engine.begin() as connection:
                self._delete_in(connection, table, table.c.source == source)
                entries = [(r, {"instance_id": r.verdict.instance_id, "source": source}) for r in records]
                self._save_in(connection, table, entries)
                self._outdate(connection, changed)
        return changed

    def prefills(self, content_keys: Iterable[str]) -> list[Prefill]:
        column = tables.prefills.c.content_key
        return [p for part in chunks(content_keys) for p in self._load(tables.prefills, Prefill, column.in_(part))]

    def save_prefills(self, prefills: Iterable[Prefill]) -> None:
        entries = [(p, {"content_key": p.content_key, "model_version": p.model_version}) for p in prefills]
        self._save(tables.prefills, entries)

    def forecasts(self, record: ProjectRecord) -> list[ErrorPrediction]:
        """The most urgent of those whose instance still has no judgment."""
        # Those of an earlier model say nothing about this one.
        limit = record.file.likely_errors if record.foreseen.startswith(record.method) else 0
        table = tables.forecasts
        query = self._select(table, table.c.record).where(self._unjudged(table.c.instance_id))
        return [ErrorPrediction.model_validate_json(r) for r in self._values(query.order_by(table.c.rank).limit(limit))]

    def replace_forecasts(self, forecasts: Sequence[ErrorPrediction]) -> None:
        with self.engine.begin() as connection:
            self._delete_in(connection, tables.forecasts)
            entries = [(f, {"instance_id": f.instance_id, "rank": rank}) for rank, f in enumerate(forecasts)]
            self._save_in(connection, tables.forecasts, entries)

    def models(self) -> list[ModelRecord]:
        """Oldest first."""
        return sorted(self._load(tables.models, ModelRecord), key=lambda model: model.added_at)

    def save_model(self, model: ModelRecord) -> None:
        self._save(tables.models, [(model, {"version": model.version})])

    def reports(self) -> list[ReportRecord]:
        """Newest first."""
        return sorted(self._load(tables.reports, ReportRecord), key=lambda report: report.at, reverse=True)

    def report_page(self, key: str) -> str | None:
        found = self._values(self._select(tables.reports, tables.reports.c.page).where(tables.reports.c.key == key))
        return zlib.decompress(found[0]).decode() if found else None

    def save_report(self, report: ReportRecord, page: str) -> None:
        self._save(tables.reports, [(report, {"key": report.key, "page": zlib.compress(page.encode())})])

    def delete_report(self, key: str) -> None:
        self._delete(tables.reports, tables.reports.c.key == key)

    def failures(self) -> dict[str, Failure]:
        return {failure.subject: failure for failure in self._load(tables.failures, Failure)}

    def save_failures(self, failures: Iterable[Failure]) -> None:
        self._save(tables.failures, [(failure, {"subject": failure.subject}) for failure in failures])

    def record_failure(self, subject: str, error: Exception) -> None:
        self.save_failures([Failure.after(self.failures().get(subject), subject, str(error) or type(error).__name__)])

    def clear_failures(self, subjects: Iterable[str]) -> None:
        for part in chunks(self.failures().keys() & set(subjects)):
            self._delete(tables.failures, tables.failures.c.subject.in_(part))

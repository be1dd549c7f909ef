"""Work that has failed and when to try it again, and work that a worker has leased."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.rows import Rows
from shouldknow.ls_backend.store.sql import chunks

_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(hours=1)
_SHORTEST_LEASE = timedelta(seconds=60)
_STOPPED = "a worker stopped, or took very long, while explaining it"


class Failure(BaseModel):
    subject: str
    message: str
    attempts: int
    retry_at: datetime

    @classmethod
    def after(cls, earlier: "Failure | None", subject: str, message: str) -> "Failure":
        """Return the failure of one more attempt, with an exponential backoff."""
        attempts = earlier.attempts + 1 if earlier else 1
        wait = min(_FIRST_RETRY * 4 ** min(attempts - 1, 10), _LONGEST_RETRY)
        return cls(subject=subject, message=message, attempts=attempts, retry_at=datetime.now(UTC) + wait)

    @property
    def due(self) -> bool:
        return self.retry_at <= datetime.now(UTC)


class Lease(BaseModel):
    subject: str
    expires_at: datetime

    @property
    def expired(self) -> bool:
        return self.expires_at <= datetime.now(UTC)


class JobRows(Rows):
    def failures(self, prefix: str = "") -> dict[str, Failure]:
        """Return the failures whose subject has this prefix. An expired lease counts as one more failed attempt."""
        found = self._recorded()
        for lease in self._load(tables.leases, Lease):
            if lease.expired:
                failure = Failure.after(found.get(lease.subject), lease.subject, _STOPPED)
                found[lease.subject] = failure.model_copy(update={"retry_at": lease.expires_at})
        return {subject: failure for subject, failure in found.items() if subject.startswith(prefix)}

    def leased(self) -> set[str]:
        """Return the subjects that a worker is busy with."""
        return {lease.subject for lease in self._load(tables.leases, Lease) if not lease.expired}

    def lease(self, subjects: Collection[str]) -> None:
        """Lease the subjects, each for at least the backoff that its failure would earn."""
        failures, soonest = self.failures(), datetime.now(UTC) + _SHORTEST_LEASE
        until = {s: max(Failure.after(failures.get(s), s, _STOPPED).retry_at, soonest) for s in subjects}
        postponed = [failures[s].model_copy(update={"retry_at": at}) for s, at in until.items() if s in failures]
        leases = [Lease(subject=subject, expires_at=at) for subject, at in until.items()]
        with self.engine.begin() as connection:
            self._save_in(connection, tables.failures, [(f, {"subject": f.subject}) for f in postponed])
            self._save_in(connection, tables.leases, [(lease, {"subject": lease.subject}) for lease in leases])

    def record_failure(self, subject: str, error: Exception) -> None:
        """Count a failed attempt, and end its lease."""
        failure = Failure.after(self._recorded().get(subject), subject, str(error) or type(error).__name__)
        with self.engine.begin() as connection:
            self._save_in(connection, tables.failures, [(failure, {"subject": subject})])
            self._delete_in(connection, tables.leases, tables.leases.c.subject == subject)

    def clear_failures(self, subjects: Iterable[str]) -> None:
        """Forget the subjects' failures, and end their leases."""
        cleared = set(subjects)
        for table in (tables.leases, tables.failures):
            for part in chunks(cleared.intersection(self._values(self._select(table, table.c.subject)))):
                self._delete(table, table.c.subject.in_(part))

    def _recorded(self) -> dict[str, Failure]:
        return {failure.subject: failure for failure in self._load(tables.failures, Failure)}

"""Which Label Studio tasks the store last took up, so that a job can read one without the project's lock.

The job takes a `mark` before it asks Label Studio. Under the lock, `touched_since` says whether another job has read
or written that task in between. If so, storing the older reading could undo the newer one, and it must ask again.
"""

from collections.abc import Collection

from pydantic import BaseModel
from sqlalchemy import Connection

from shouldknow.ls_backend.store.state import StateKey, StateRows

_KEPT = 1000


class _Journal(BaseModel):
    length: int = 0
    latest: list[int] = []
    """The numbers of the tasks in its last entries."""


_JOURNAL = StateKey("journal", _Journal, _Journal())


class JournalRows(StateRows):
    def mark(self) -> int:
        return self.get(_JOURNAL).length

    def touched_since(self, mark: int, task_ids: Collection[int]) -> bool:
        """Return whether any of these tasks may have been noted after `mark`."""
        journal = self.get(_JOURNAL)
        start = len(journal.latest) - (journal.length - mark)
        return not 0 <= start <= len(journal.latest) or not set(journal.latest[start:]).isdisjoint(task_ids)

    def note(self, task_ids: Collection[int]) -> None:
        """Note that these tasks have just been read or written in Label Studio. Hold the project's lock."""
        with self.engine.begin() as connection:
            self._note_in(connection, task_ids)

    def _note_in(self, connection: Connection, task_ids: Collection[int]) -> None:
        if task_ids:
            journal = self.get(_JOURNAL)
            latest = [*journal.latest, *task_ids][-_KEPT:]
            self._put_in(connection, _JOURNAL, _Journal(length=journal.length + len(task_ids), latest=latest))

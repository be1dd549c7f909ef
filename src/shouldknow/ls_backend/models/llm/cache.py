"""The replies that have been paid for, in a SQLite file that several processes can share."""

import sqlite3
import threading
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.ls_backend.models.llm.replies import Reply

FILE = "replies-1.sqlite"
"""The number is the format's version."""
_TABLE = "CREATE TABLE IF NOT EXISTS replies (prompt TEXT, item TEXT, reply TEXT, PRIMARY KEY (prompt, item))"


class ReplyCache:
    """The replies to one prompt of one model. Texts are kept only as hashes, but their quotes are kept whole."""

    def __init__(self, folder: Path, prompt: str) -> None:
        self._path, self._prompt, self._lock = folder / FILE, prompt, threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run(_TABLE)

    def get(self, message: str) -> Reply | None:
        """Return the stored reply to a message, if there is one."""
        row = self._run("SELECT reply FROM replies WHERE prompt = ? AND item = ?", self._prompt, digest(message))
        return Reply.model_validate_json(row[0]) if row else None

    def add(self, message: str, reply: Reply) -> Reply:
        """Store a reply, and return the one that stands: another process's, if that came first."""
        self._run(
            "INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", self._prompt, digest(message), reply.model_dump_json()
        )
        return self.get(message) or reply

    def is_empty(self) -> bool:
        """Return whether this prompt has never had a usable reply."""
        return self._run("SELECT 1 FROM replies WHERE prompt = ? LIMIT 1", self._prompt) is None

    def _run(self, statement: str, *values: str) -> tuple[str] | None:
        try:
            with self._lock:
                return next(iter(self._database.execute(statement, values).fetchall()), None)
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> InputError:
        remedy = "Remove it if it is damaged, or name another folder as 'cache' in the model file."
        return InputError(f"cannot be used as the cache of replies ({error}). {remedy}", path=self._path)

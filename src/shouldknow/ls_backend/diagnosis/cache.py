"""A model's predictions and explanations on disk, so that a rerun or an interrupted run takes them up."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from shouldknow.analysis.core.answers import answered
from shouldknow.analysis.core.errors import ServiceError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.stats.sampling import sample_key
from shouldknow.ls_backend.models import Model

T = TypeVar("T")

FILE = "cache.sqlite"
VERSION = 1
_TABLE = "CREATE TABLE IF NOT EXISTS answers (model TEXT, key TEXT, value BLOB, PRIMARY KEY (model, key)) WITHOUT ROWID"
_AT_ONCE = 256
"""Predictions between two writes, and so the most that an interruption loses."""
_RECHECKED = 200
_TOLERANCE = 1e-4
"""Another batch size moves a network's probabilities by less than this."""
_WAIT_SECONDS = 60
log = logging.getLogger(__name__)


class AnswerCache:
    """One model's answers by key. It holds hashes and numbers, and no text. Its file is made at the first write."""

    def __init__(self, folder: Path | None, model: str) -> None:
        self._path, self._model = folder and folder / FILE, f"{VERSION}/{model}"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Return the values of those keys that have one."""
        if self._path is None or not self._path.is_file():
            return {}
        with self._using(self._path) as database:
            query = "SELECT key, value FROM answers WHERE model = ? AND key = ?"
            return dict(row for key in keys for row in database.execute(query, (self._model, key)))

    def put(self, values: Mapping[str, bytes]) -> None:
        if self._path and values:
            with self._using(self._path) as database:
                rows = ((self._model, *pair) for pair in values.items())
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def clear(self) -> None:
        if self._path:
            with self._using(self._path) as database:
                database.execute("DELETE FROM answers WHERE model = ?", (self._model,))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def each(
        self,
        job: str,
        instances: Sequence[Instance],
        work: Callable[[Sequence[Instance]], Iterable[tuple[str, T]]],
        shape: TypeAdapter[T],
    ) -> dict[str, T]:
        """Return each instance's result by id: one kept under the name `job`, or else from `work`, kept as it comes.

        `work` yields ids with their results, and may leave some out.
        """
        keys = {instance.id: digest(job, instance.content_key) for instance in instances}
        found = {key: shape.validate_json(value) for key, value in self.get(keys.values()).items()}
        if new := {keys[instance.id]: instance for instance in instances if keys[instance.id] not in found}:
            for id, result in work(list(new.values())):
                found[keys[id]] = result
                self.put({keys[id]: shape.dump_json(result)})
        return {id: found[key] for id, key in keys.items() if key in found}

    @contextmanager
    def _using(self, path: Path) -> Iterator[sqlite3.Connection]:
        """Yield the database in a transaction."""
        with self._lock:
            try:
                if self._connection is None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    self._connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, check_same_thread=False)
                    # A killed process still loses nothing, and waiting for the disk would cost more than a small model.
                    self._connection.execute("PRAGMA synchronous = OFF")
                    self._connection.execute(_TABLE)
                with self._connection:
                    yield self._connection
            except (OSError, sqlite3.Error) as error:
                # No `InputError`, which would be taken for the model's failure on one text.
                cause = getattr(error, "strerror", error)
                raise ServiceError(f"{path}: cannot be used ({cause}). Delete it, or choose another folder.") from None


class CachedModel:
    """A model that is asked each question once. Explainers that look inside a model need the model itself."""

    def __init__(self, model: Model, cache: AnswerCache) -> None:
        self.labels, self.version = model.labels, model.version
        self._model, self._cache = model, cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        keys = [instance.content_key for instance in instances]
        return self._rows(keys, lambda chosen: self._model.predict([instances[n] for n in chosen]))

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        keys = [digest(instance.content_key, np.packbits(row).tobytes().hex(), remove) for row in keep]
        return self._rows(keys, lambda chosen: self._model.predict_masked(instance, keep[chosen], remove=remove))

    def recheck(self, instances: Sequence[Instance]) -> None:
        """Ask some of the kept questions again, and forget everything if an answer has changed.

        A function's version covers its own file, but not the weights that it loads or the service that it calls.
        """
        kept = self._cache.get(instance.content_key for instance in instances)
        if asked := sorted((i for i in instances if i.content_key in kept), key=sample_key)[:_RECHECKED]:
            before = np.array([np.frombuffer(kept[instance.content_key]) for instance in asked])
            if (abs(self._model.predict(asked) - before) > _TOLERANCE).any():
                log.warning("The model no longer answers as it did in the last run, so nothing of that run is reused.")
                self._cache.clear()

    def _rows(self, keys: Sequence[str], ask: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        rows = {key: np.frombuffer(value) for key, value in self._cache.get(keys).items()}
        new = list({key: n for n, key in enumerate(keys) if key not in rows}.values())
        for start in range(0, len(new), _AT_ONCE):
            chosen = new[start : start + _AT_ONCE]
            answers = dict(zip((keys[n] for n in chosen), np.asarray(ask(chosen), float), strict=True))
            self._cache.put({key: row.tobytes() for key, row in answers.items() if answered(row)})
            rows |= answers
        return np.array([rows[key] for key in keys]).reshape(-1, len(self.labels))

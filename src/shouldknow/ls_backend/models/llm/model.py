"""An LLM as a model: each distinct text is asked about once, and several at a time."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.core.errors import ServiceError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.counterfactuals.edits import keep_words
from shouldknow.analysis.metrics.quotes import find_quotes
from shouldknow.ls_backend.models.base import ModelInfo, QuotedAnswer
from shouldknow.ls_backend.models.llm.cache import ReplyCache
from shouldknow.ls_backend.models.llm.endpoint import RESUME, Endpoint, UnavailableError
from shouldknow.ls_backend.models.llm.prompt import message_of, request_of
from shouldknow.ls_backend.models.llm.replies import Reply, read_reply
from shouldknow.ls_backend.models.model_file import LlmFile
from shouldknow.ls_backend.settings import Settings

T = TypeVar("T")
R = TypeVar("R")
_PATIENCE = 8
"""Failures in a row, beyond one for each thread, that show the endpoint and not the texts to be at fault."""

log = logging.getLogger(__name__)


class Llm:
    """Several prompts may share an `endpoint`, and with it one `max_calls`."""

    def __init__(self, info: ModelInfo, file: LlmFile, source: str, *, endpoint: Endpoint | None = None) -> None:
        self.labels, self.version, self.training_texts = info.labels, info.version, info.training_texts
        self.probe_calls = file.probe_calls
        self.file, self.source, self._request = file, source, request_of(file)
        self.endpoint = endpoint or Endpoint(file, source)
        folder = Path(source).parent / Path(file.cache).expanduser() if file.cache else Settings.given().folder("cache")
        self.cache_folder = folder
        self._cache = ReplyCache(folder, digest(file.url, file.revision, self._request))
        self._lock, self._asking = threading.Lock(), WeakValueDictionary[str, threading.Lock]()
        self._failures, self._in_a_row = Counter[str](), 0

    def answer(self, instance: Instance) -> QuotedAnswer:
        """Return the label and its evidence, from one call. Raises `NoPredictionError`."""
        reply = self._reply(message_of(instance))
        quotes = [quote for quote in dict.fromkeys(reply.quotes) if quote.strip()]
        evidence, unmatched = find_quotes(instance, quotes)
        return QuotedAnswer(self._row(reply), evidence, len(quotes), unmatched)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        def row(instance: Instance) -> np.ndarray:
            with suppress(NoPredictionError):
                return self._row(self._reply(message_of(instance)))
            return np.full(len(self.labels), np.nan)

        return np.array(list(self.concurrently(row, instances))).reshape(-1, len(self.labels))

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        """Return probabilities without the hidden words, since an LLM has no unknown token. Entities always stay."""

        def row(kept: np.ndarray) -> np.ndarray:
            edit = keep_words(instance, set(np.flatnonzero(kept).tolist()))
            return self._row(self._reply(message_of(instance if kept.all() else edit.instance) if edit else "…"))

        return np.array(list(self.concurrently(row, keep))).reshape(-1, len(self.labels))

    def unread(self, instance: Instance) -> frozenset[int]:
        return frozenset()

    def knows(self, instance: Instance) -> bool:
        return self._cache.get(message_of(instance)) is not None

    def announce(self, calls: int | None, *, probing: bool = False) -> None:
        if calls != 0:
            number = f"up to {counted(calls, 'call')}" if calls else "a call for every changed text, often 100 an item,"
            findings = f", and up to {self.probe_calls:,} more to test findings" if probing and self.probe_calls else ""
            limit = "" if self.file.max_calls is None else f" It stops at max_calls, {self.file.max_calls:,}."
            log.info("Estimate: %s to %s%s.%s", number, self.file.url, findings, limit)

    def concurrently(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `map`'s results in order, with as many calls under way as the file allows. Then report failures."""
        stopped: list[ServiceError] = []

        def guarded(item: T) -> R:
            if stopped:
                raise stopped[0]
            try:
                return work(item)
            except ServiceError as error:
                stopped.append(error)
                raise

        pool = ThreadPoolExecutor(self.file.concurrency)
        try:
            yield from pool.map(guarded, items)
        except KeyboardInterrupt:
            self.endpoint.interrupted.set()
            raise
        finally:
            # The calls under way are paid for, and so are let finish and kept.
            pool.shutdown(cancel_futures=True)
            self.endpoint.interrupted.clear()
        self._report_failures()

    def _row(self, reply: Reply) -> np.ndarray:
        return np.array(reply.probabilities or [name == reply.label for name in self.file.labels], float)

    def _reply(self, message: str) -> Reply:
        with self._lock:
            asking = self._asking.setdefault(message, threading.Lock())
        # A thread with the same text waits, and then finds the reply in the cache.
        with asking:
            reply = self._cache.get(message) or self._cache.add(message, self._ask(message))
        self._in_a_row = 0
        return reply

    def _ask(self, message: str) -> Reply:
        request = self._request | {"messages": [*self._request["messages"], {"role": "user", "content": message}]}
        try:
            return read_reply(self.endpoint.complete(request), list(self.file.labels))
        except NoPredictionError as error:
            with self._lock:
                self._failures[str(error)] += 1
                self._in_a_row += isinstance(error, UnavailableError) or self._cache.is_empty()
                if self._in_a_row >= self.file.concurrency + _PATIENCE:
                    stopped = f"stopped after {self._in_a_row} failed calls in a row: {error}."
                    self._in_a_row = 0
                    raise ServiceError(f"{self.source}: {stopped} {RESUME}") from None
            raise

    def _report_failures(self) -> None:
        with self._lock:
            failures, self._failures = self._failures, Counter()
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in failures.most_common(3))
        if failures and self._cache.is_empty():
            raise ServiceError(f"{self.source}: no prediction for any text: {reasons}.")
        if failures:
            log.warning("No prediction for %s: %s. A rerun asks again.", counted(failures.total(), "text"), reasons)

"""Sending requests to the endpoint that a model file names, and to nowhere else."""

import os
import random
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import openai

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.wording import counted, shortened
from shouldknow.ls_backend.models.model_file import LlmFile

RESUME = "The replies so far are cached, so the same command goes on from here."
_HEADERS = frozenset({"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"})
_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_RETRY_AFTER = 0.25, 4, 300
"""Seconds."""
_FEW_RETRIES = 2
"""For a time-out, which may have been billed, and for a server that has never been reached."""


class UnavailableError(NoPredictionError):
    """The endpoint stayed busy, broken or silent through every retry."""


class _RejectedError(NoPredictionError):
    """The endpoint will not take this request as it is."""


class Endpoint:
    """Counts, bounds and retries the calls. Any number of threads may share it."""

    def __init__(self, file: LlmFile, source: str) -> None:
        self.calls = 0
        self.interrupted = threading.Event()
        """While it is set, no call waits for a retry."""
        self._file, self._source, self._key = file, source, _key_of(file, source)
        self._slots, self._counting = threading.Semaphore(file.concurrency), threading.Lock()
        self._probing, self._probed, self._reached = threading.Lock(), False, False
        self._takes_logprobs: bool | None = None if file.top_logprobs else False
        # With a transport of its own, httpx takes no proxy from the environment.
        transport = httpx.HTTPTransport(proxy=file.proxy, limits=httpx.Limits(max_connections=file.concurrency))
        http = httpx.Client(transport=transport, follow_redirects=False, event_hooks={"request": [self._sign]})
        # The client's own retries can neither be counted against max_calls, nor wait more than a minute.
        self._client = openai.OpenAI(
            base_url=file.url, api_key="unused", http_client=http, timeout=file.timeout, max_retries=0
        )

    def complete(self, request: dict[str, Any]) -> bytes:
        """Return the body of the response. The first call finds out whether log-probabilities may be asked for."""
        with self._probing:
            if not self._probed:
                self._probed = True
                return self._complete(request)
        return self._complete(request)

    def _complete(self, request: dict[str, Any]) -> bytes:
        if self._takes_logprobs is False:
            return self._send(request)
        asking = request | {"logprobs": True, "top_logprobs": self._file.top_logprobs}
        try:
            body, self._takes_logprobs = self._send(asking), True
        except _RejectedError:
            if self._takes_logprobs:
                raise
            body, self._takes_logprobs = self._send(request), False
        return body

    def _sign(self, request: httpx.Request) -> None:
        """Leave out what the client takes from the environment, and add the key, which it thus never sees or logs."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _send(self, request: dict[str, Any]) -> bytes:
        attempt = 0
        with self._slots:
            while True:
                self._count()
                retries, wait, refusal = self._file.retries, None, None
                try:
                    response = self._client.post("/chat/completions", body=request, cast_to=httpx.Response)
                    self._reached = True
                    return response.content
                except openai.APIStatusError as error:
                    self._reached, refusal = True, error
                except openai.APITimeoutError:
                    reason, retries = f"no response within {self._file.timeout:g} s", min(retries, _FEW_RETRIES)
                except openai.APIConnectionError as error:
                    reason = f"the connection failed ({self._shown(error.__cause__)})"
                    if not self._reached and attempt >= min(retries, _FEW_RETRIES):
                        raise self._stop(f"{reason}. Check 'url', and that the server is running.") from None
                # Outside the handler, so that no traceback shows the client's error, which may quote the key.
                if refusal:
                    reason, wait = self._passing(refusal), self._retry_after(refusal.response.headers)
                if attempt >= retries:
                    raise UnavailableError(reason)
                backoff = min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT) * random.uniform(0.75, 1)
                self._pause(backoff if wait is None else wait)
                attempt += 1

    def _pause(self, seconds: float) -> None:
        if self.interrupted.wait(seconds):
            raise self._stop("the run was interrupted.")

    def _count(self) -> None:
        with self._counting:
            if self._file.max_calls is not None and self.calls >= self._file.max_calls:
                stopped = f"stopped at max_calls, after {counted(self.calls, 'call')}."
                raise ServiceError(f"{self._source}: {stopped} {RESUME}")
            self.calls += 1

    def _passing(self, error: openai.APIStatusError) -> str:
        """Return the reason for an error that a retry may cure, and raise any other."""
        status = error.status_code
        if status < 400:
            raise self._stop(f"it redirects (HTTP {status}), and texts go nowhere else. Put the new address in 'url'.")
        if status == 401:
            # Its message may hold a part of the key.
            remedy = "Check the key." if self._key else "Name the variable that holds the key in 'api_key_env'."
            raise self._stop(f"it refuses the request (HTTP 401). {remedy}")
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        reason = f"HTTP {status}" + (f", {self._shown(said)}" if said else "")
        if status in (404, 405):
            raise self._stop(f"{reason}. Check 'model', and 'url', which mostly ends in /v1.")
        if status == 402 or error.code == "insufficient_quota":
            raise self._stop(f"{reason}. The account has no credit left. {RESUME}")
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return reason
        raise _RejectedError(reason)

    def _retry_after(self, headers: httpx.Headers) -> float | None:
        """Return the seconds that the endpoint asks us to wait, as a number or until a date."""
        value, seconds = headers.get("retry-after", ""), None
        with suppress(ValueError):
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        with suppress(ValueError):
            seconds = float(value)
        with suppress(ValueError):
            seconds = float(headers.get("retry-after-ms", "")) / 1000
        if seconds is not None and seconds > _LONGEST_RETRY_AFTER:
            raise self._stop(f"it asks for a pause of {seconds:,.0f} s. {RESUME}")
        return seconds if seconds is not None and seconds >= 0 else None

    def _shown(self, said: object) -> str:
        """Return what the other side said, on one short line and without the key."""
        words = (str(said).replace(self._key, "[key]") if self._key else str(said)).split()
        # Providers quote a key with its middle starred out.
        kept = " ".join("[key]" if "***" in word else word for word in words if word.isprintable())
        return shortened(kept, 200).rstrip(".")

    def _stop(self, cause: str) -> ServiceError:
        return ServiceError(f"{self._source}: {self._file.url} cannot be used: {cause}")


def _key_of(file: LlmFile, source: str) -> str:
    """Return the key in the variable that the file names. No other variable is read."""
    if file.api_key_env is None:
        return ""
    key = os.environ.get(file.api_key_env, "").strip()
    # What is not in capitals may be the key itself, pasted in the wrong place.
    variable = file.api_key_env if file.api_key_env.isupper() else "the variable in 'api_key_env'"
    if not key:
        raise InputError(f"{variable} is not set. Put the key in it, or remove 'api_key_env'.", path=source)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Copy the key again.", path=source)
    return key

"""A worker's side: one batch, from its request to its reply."""

import socket
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from redis import Redis, RedisError

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.core.errors import InputError, ServiceError, ShouldKnowError
from shouldknow.ls_backend.distributed.messages import Reply, Request
from shouldknow.ls_backend.explainers import Explainer
from shouldknow.ls_backend.explainers.bulk import explain_despite
from shouldknow.ls_backend.explainers.comparison import try_all
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.cores import cores
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import BEAT_SECONDS, RedisQueue
from shouldknow.ls_backend.store.copies import Run

_OTHER_RELEASE = "It runs another release of shouldknow, which would give other weights. Install the same on each."
_warmed: set[str] = set()
"""The run whose explainers were last tried here."""


def answer_batch(workspace: Workspace, queue: RedisQueue, run_id: str, number: int) -> None:
    """Reply to a batch, unless the command has dropped it."""
    key = queue.batch_key(run_id, number)
    request: Any = queue.redis.lindex(key, 0)
    if request is not None:
        with _signs_of_life(queue.redis, key):
            reply = _reply(workspace, run_id, request).model_dump_json()
        queue.redis.rpushx(key, reply)


@contextmanager
def _signs_of_life(redis: Redis, key: str) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT_SECONDS):
            with suppress(RedisError):
                redis.rpushx(key, socket.gethostname())

    redis.rpushx(key, socket.gethostname())
    (thread := threading.Thread(target=beat, daemon=True, name="batch")).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _reply(workspace: Workspace, run_id: str, message: bytes) -> Reply:
    model = None
    try:
        request, explainers = _read(message)
        run = _run(workspace, run_id)
        model = workspace.models.load(run.spec, run.version)
        return _work(run_id, model, explainers, request)
    except ShouldKnowError as error:
        return Reply(trouble="model" if model is None else "input", message=str(error))
    except Exception:
        return Reply(trouble="crash", message=traceback.format_exc())


def _read(message: bytes) -> tuple[Request, list[Explainer]]:
    with suppress(ValidationError):
        request = Request.model_validate_json(message)
        explainers = [explainer for method in request.methods if (explainer := method.explainer())]
        if len(explainers) == len(request.methods):
            return request, explainers
    raise ServiceError(_OTHER_RELEASE)


@lru_cache(maxsize=16)
def _run(workspace: Workspace, run_id: str) -> Run:
    if (run := workspace.copies.rows.run(run_id)) is None:
        raise ServiceError("It uses another store. Give every machine the same SHOULDKNOW_STORE_URL.")
    return run


def _work(run_id: str, model: Model, explainers: list[Explainer], request: Request) -> Reply:
    started, reply = time.monotonic(), Reply(cores=cores())
    if request.comparing:
        reply.trials = list(try_all(model, explainers, request.instances, warm=run_id in _warmed))
        _warmed.clear()
        _warmed.add(run_id)
    else:
        failures = (NoPredictionError, InputError) if request.lenient else (NoPredictionError,)
        reply.explanations = list(explain_despite(failures, model, explainers[0], request.instances))
    reply.seconds = time.monotonic() - started
    return reply

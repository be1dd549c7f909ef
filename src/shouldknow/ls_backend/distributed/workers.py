"""The workers as one explainer of many items, for as long as a command runs."""

import logging
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from redis import RedisError

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.evaluation.explainers import Trial
from shouldknow.ls_backend.distributed.dispatch import KEPT_SECONDS, Batch, Dispatcher
from shouldknow.ls_backend.distributed.messages import Method, Reply, Request
from shouldknow.ls_backend.explainers import Explainer, check_explainer
from shouldknow.ls_backend.models import Model, ModelSpec, describe_model, pin_model
from shouldknow.ls_backend.models.sources import function
from shouldknow.ls_backend.models.sources.described import llm_file_of
from shouldknow.ls_backend.models.sources.in_memory import InMemory
from shouldknow.ls_backend.models.sources.registry import files_of
from shouldknow.ls_backend.project.copies import holds
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import RedisQueue
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.copies import Run

_TOLERANCE = 1e-3
"""Another processor moves a probability by less than this."""

log = logging.getLogger(__name__)


class Workers:
    """Has the workers explain one model. On exit it leaves nothing in Redis or the store."""

    def __init__(self, spec: ModelSpec, home: Path | str | None) -> None:
        """Raise at once if no worker can take the model at `spec`, which may later be given under other labels."""
        if isinstance(spec, InMemory):
            raise InputError(
                "A worker cannot reach a model in memory. Save it and give its path, or leave out --queue."
            )
        if llm_file_of(spec):
            cause = "is an endpoint, which workers would not make faster. Leave out --queue, and raise 'concurrency'."
            raise InputError(cause, path=spec.source)
        settings = Settings.load(home=home)
        if settings.redis_url is None:
            raise ServiceError("--queue needs the workers' Redis. Set REDIS_URL, or start both with `shouldknow up`.")
        self._spec, self._id, queue = spec, secrets.token_hex(8), RedisQueue(settings)
        queue.check()
        self._copies = Workspace(settings).copies
        if not (workers := queue.file_workers()):
            raise ServiceError(
                "--queue found no worker. Run `shouldknow worker` with the same REDIS_URL, "
                f"and with the secrets.json of {settings.home} in its home folder."
            )
        log.info("Explaining on %s.", counted(workers, "worker"))
        self._dispatcher = Dispatcher(queue, self._id, self._renew, self._offer)
        self._version: str | None = None
        self._renewed_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # What cannot be reached now expires by itself.
        with suppress(RedisError):
            self._dispatcher.close()
        with suppress(ServiceError):
            self._copies.rows.end_run(self._id)
            self._copies.drop_unused()

    def explain_all(self, model: Model, explainer: Explainer, instances: Iterable[Instance]) -> Iterator[Explanation]:
        """Return what the function of this name does."""
        return self.explain_despite((), model, explainer, instances)

    def explain_despite(
        self, failures: tuple[type[Exception], ...], model: Model, explainer: Explainer, instances: Iterable[Instance]
    ) -> Iterator[Explanation]:
        """Return what the function of this name does. Of `failures`, only `InputError` makes a difference."""
        replies = self._replies(model, [explainer], instances, lenient=InputError in failures)
        return (explanation for reply in replies for explanation in reply.explanations)

    def try_all(
        self, model: Model, explainers: Sequence[Explainer], instances: Sequence[Instance]
    ) -> Iterator[list[Trial]]:
        """Return what the function of this name does."""
        return (row for reply in self._replies(model, explainers, instances, comparing=True) for row in reply.trials)

    def _replies(
        self, model: Model, explainers: Sequence[Explainer], instances: Iterable[Instance], **asked: bool
    ) -> Iterator[Reply]:
        methods = [Method.of(explainer) for explainer in explainers]
        for explainer, method in zip(explainers, methods, strict=True):
            check_explainer(explainer, model)
            if method.explainer() != explainer:
                raise InputError(f"The workers do not have this {explainer.name} explainer. Leave out --queue.")
        if self._version is None:
            self._spec, self._version = _spec_behind(model, self._spec), model.version
            self._offer()
        assert self._version == model.version, "one model for each run"
        replies = self._dispatcher.replies(Request.model_validate({"methods": methods, **asked}), instances)
        return (self._checked(model, batch, reply) for batch, reply in replies)

    def _checked(self, model: Model, batch: Batch, reply: Reply) -> Reply:
        """Return the reply, unless a function answers otherwise there. Its version does not cover what it loads."""
        first = next(iter(reply.explanations or [row[0].explanation for row in reply.trials]), None)
        if first and function.recognises(self._spec.source):
            own = model.predict([instance for instance in batch.instances if instance.id == first.instance_id])[0]
            if any(abs(first.probabilities[name] - p) > _TOLERANCE for name, p in zip(model.labels, own, strict=True)):
                raise InputError(
                    f"answers {first.instance_id!r} otherwise on {batch.host} than here. "
                    "Give each machine the same files for it to load, and restart the workers.",
                    path=self._spec.source,
                )
        return reply

    def _offer(self) -> None:
        assert self._version is not None
        self._save_run()
        if files_of(self._spec):
            self._copies.publish(self._spec, self._version, kept=timedelta())

    def _renew(self) -> None:
        if time.monotonic() - self._renewed_at > KEPT_SECONDS / 10:
            # Workers that have the model need no store.
            with suppress(ServiceError):
                self._save_run()

    def _save_run(self) -> None:
        assert self._version is not None
        self._renewed_at, expires_at = time.monotonic(), datetime.now(UTC) + timedelta(seconds=KEPT_SECONDS)
        self._copies.rows.save_run(self._id, Run(spec=self._spec, version=self._version, expires_at=expires_at))


def _spec_behind(model: Model, spec: ModelSpec) -> ModelSpec:
    """Return the spec with the renaming and the commit that make it this very model."""
    own = describe_model(spec.model_copy(update={"rename": {}})).labels
    rename = {old: new for old, new in zip(own, model.labels, strict=False) if old != new}
    spec = pin_model(spec.resolved().model_copy(update={"rename": rename}), model.version)
    if not holds(spec, model.version):
        raise InputError(f"has changed since version {model.version} was loaded. Run this again.", path=spec.source)
    return spec

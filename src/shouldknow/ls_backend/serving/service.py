"""Label Studio's ML protocol, apart from any web framework."""

import base64
import json
import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from redis import RedisError

from shouldknow.analysis.core.errors import InputError, ShouldKnowError
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.project.companions import connect_backend
from shouldknow.ls_backend.project.prefills import predictions
from shouldknow.ls_backend.project.pull import instances_of
from shouldknow.ls_backend.project.workspace import Workspace, codec_for
from shouldknow.ls_backend.queues import Job, JobQueue, ProcessQueue, RedisQueue, queue_state
from shouldknow.ls_backend.serving.limits import LARGEST_EVENT
from shouldknow.ls_backend.settings import same_secret
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_config.ml_backend import PROBE, USER, WEBHOOK_HEADER
from shouldknow.ls_config.payloads import StudioTask

NO_MODEL = "no model"
_RESULT_SECONDS = 0.8
"""Label Studio holds a submit for a webhook up to 1 s. A result made by then is what the trainee sees next."""
_ABOUT_ONE_TASK = {"ANNOTATION_CREATED", "ANNOTATION_UPDATED"}
_ABOUT_ANNOTATIONS = {*_ABOUT_ONE_TASK, "ANNOTATIONS_CREATED", "ANNOTATIONS_DELETED"}
_ABOUT_TASKS = {"TASKS_CREATED", "TASKS_DELETED"}
log = logging.getLogger(__name__)


class Service:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._secrets = workspace.settings.secrets()
        self._in_process = workspace.settings.redis_url is None
        self.queue: JobQueue = (
            ProcessQueue(partial(jobs.run, workspace)) if self._in_process else RedisQueue(workspace.settings)
        )

    def start(self) -> None:
        """Connect the known projects and load their models, without holding up health and set-up."""
        if self._in_process:
            log.warning("There is no Redis, so jobs run in the backend's process.")
            jobs.start_sweeping(self.workspace, self.queue)
        threading.Thread(target=self._prepare, daemon=True, name="prepare").start()

    def admits(self, path: str, headers: Mapping[str, str]) -> bool:
        hooked = path == "/webhook" and same_secret(headers.get(WEBHOOK_HEADER, ""), self._secrets.webhook)
        return path == "/health" or hooked or self.trusts(headers)

    def trusts(self, headers: Mapping[str, str]) -> bool:
        """Return whether a request has the backend's own secret, which Label Studio shows to nobody."""
        basic = base64.b64encode(f"{USER}:{self._secrets.backend}".encode()).decode()
        return same_secret(headers.get("Authorization", ""), f"Basic {basic}")

    def problems(self) -> list[str]:
        """Return what keeps work from flowing. Health omits these, or Label Studio would hide its pre-fills."""
        state = queue_state(self.workspace.settings)
        found = ["Redis cannot be reached."] * (state.kind == "unreachable")
        found += [f"No worker listens on the {queue_name} queue." for queue_name in state.unserved]
        for look in (self.workspace.store.project_ids, self.workspace.studio.check):
            try:
                look()
            except ShouldKnowError as error:
                found.append(str(error))
        return found

    def submit(self, job: Job, *, wait: float = 0) -> None:
        try:
            self.queue.submit(job, wait=wait)
        except RedisError as error:
            log.warning("Redis cannot be reached (%s). The next sweep will make up for it.", error)

    def start_training(self, project: object) -> None:
        ManagedProject(self.workspace, self._record(project), self.submit).request_training()

    def setup(self, project: object, config: str | None) -> dict[str, Any]:
        if config and PROBE in config:
            return {"model_version": NO_MODEL}
        record = self._record(project)
        answer: dict[str, Any] = {"model_version": record.served_version or NO_MODEL}
        listed = codec_for(record, config).controls.labels if config else ()
        if listed and (missing := [name for name in record.file.label_names if name not in listed]):
            answer["warning"] = f"The labeling config lacks {', '.join(missing)}; tasks predicted so stay blank."
            log.warning("Project %d: %s", record.id, answer["warning"])
        return answer

    def predict(self, project: object, config: str | None, tasks: Sequence[Mapping[str, Any]]) -> list[Any]:
        """Return a slot for each task: its prediction, or an empty list, which keeps it blind."""
        record = self._record(project)
        codec = codec_for(record, config or self.workspace.studio.project(record.id).label_config)
        parsed = [StudioTask(id=_number(task, "id") or 0, data=_mapping(task.get("data"))) for task in tasks]
        instances = instances_of(self.workspace, record, codec, parsed)
        return [prediction or [] for prediction in predictions(self.workspace, record, codec, instances)]

    def hear(self, body: bytes, headers: Mapping[str, str]) -> None:
        """Act on a webhook's body. A very large one, as a big import sends, is not parsed: every project is synced."""
        if len(body) > LARGEST_EVENT:
            for project_id in self.workspace.store.project_ids():
                self.submit(Job("sync_project", (project_id,)))
            return
        try:
            event = json.loads(body)
        except (ValueError, RecursionError):
            return
        if isinstance(event, dict):
            self.notice(event, trusted=self.trusts(headers))

    def notice(self, event: Mapping[str, Any], *, trusted: bool = False) -> None:
        """Take a webhook as a hint of where to look. Nothing in it is believed; the job reads Label Studio."""
        action = str(event.get("action"))
        studio_project = _number(event, "project", "id") or _number(event, "annotation", "project")
        record = self.workspace.store.owner_of(studio_project) if studio_project else None
        if record is None or studio_project is None:
            return
        task = _number(event, "annotation", "task") or _number(event, "task", "id")
        if action in _ABOUT_ONE_TASK and task:
            wait = _RESULT_SECONDS if studio_project == record.training_id else 0
            self.submit(Job("sync_task", (record.id, studio_project, task)), wait=wait)
        # In the companion projects it is we who add and delete tasks.
        elif action in _ABOUT_ANNOTATIONS or (action in _ABOUT_TASKS and studio_project == record.id):
            self.submit(Job("sync_project", (record.id,)))
        elif action == "START_TRAINING" and trusted:
            self.start_training(record.id)

    def _record(self, project: object) -> ProjectRecord:
        number = _number({"id": str(project).partition(".")[0]}, "id")
        record = self.workspace.store.owner_of(number) if number else None
        if record is None or record.id != number:
            raise InputError(f"shouldknow does not know project {number}. Run `shouldknow project attach {number}`.")
        return record

    def _prepare(self) -> None:
        records = self.workspace.store.projects()
        self.workspace.copies.start_upkeep()
        for record in records:
            try:
                with self.workspace.open(record.id) as project:
                    connect_backend(project)
            except ShouldKnowError as error:
                log.warning("Project %d is not connected to the backend. %s", record.id, error)
            # Webhooks are not sent again, so whatever happened while we were away has to be looked for.
            self.submit(Job("sync_project", (record.id,)))
        for record in records[-1:]:
            if record.model:
                with suppress(ShouldKnowError):
                    log.info("Model %s is loaded.", self.workspace.models.get(record).version)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _number(payload: Any, *keys: str) -> int | None:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, Mapping) else None
    digits = str(payload)
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 10 else None

"""Label Studio's ML protocol, apart from any web framework."""

import base64
import hmac
import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from redis import RedisError

from shouldknow.analysis.errors import InputError, ShouldKnowError
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.loop.companions import connect_backend
from shouldknow.ls_backend.loop.workspace import Workspace, codec_for
from shouldknow.ls_backend.queues import Job, JobQueue, ProcessQueue, RedisQueue
from shouldknow.ls_backend.serving.prefill import predictions
from shouldknow.ls_backend.store.records import ProjectRecord
from shouldknow.ls_config.ml_backend import USER, WEBHOOK_HEADER
from shouldknow.ls_config.payloads import Task

NO_MODEL = "no model"
_HINT_SECONDS = 0.8
"""Label Studio holds a submit for a webhook up to 1 s. A hint made by then is the trainee's next task."""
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
        if path == "/health":
            return True
        basic = "Basic " + base64.b64encode(f"{USER}:{self._secrets.backend}".encode()).decode()
        accepted = {"Authorization": basic} | ({WEBHOOK_HEADER: self._secrets.webhook} if path == "/webhook" else {})
        return any(hmac.compare_digest(headers.get(name, "").encode(), v.encode()) for name, v in accepted.items())

    def setup(self, project: object, config: str | None) -> dict[str, Any]:
        record = self._record(project)
        answer: dict[str, Any] = {"model_version": record.model_version or NO_MODEL}
        listed = codec_for(record, config).controls.labels if config else ()
        if listed and (missing := [name for name in record.file.label_names if name not in listed]):
            answer["warning"] = f"The labeling config lacks {', '.join(missing)}; tasks predicted so stay blank."
            log.warning("Project %d: %s", record.id, answer["warning"])
        return answer

    def predict(self, project: object, config: str | None, tasks: Sequence[Mapping[str, Any]]) -> list[Any]:
        """A slot for each task: its prediction, or an empty list, which keeps it blind."""
        record = self._record(project)
        codec = codec_for(record, config or self.workspace.studio.project(record.id).label_config)
        parsed = [Task.model_validate({"id": task.get("id") or 0, "data": task.get("data")}) for task in tasks]
        return [prediction or [] for prediction in predictions(self.workspace, record, codec, parsed)]

    def notice(self, event: Mapping[str, Any]) -> None:
        """Take a webhook as a hint of where to look. Nothing in it is believed; the job reads Label Studio."""
        action = str(event.get("action"))
        studio_project = _number(event, "project", "id") or _number(event, "annotation", "project")
        record = self.workspace.store.owner_of(studio_project) if studio_project else None
        if record is None or studio_project is None:
            return
        task = _number(event, "annotation", "task") or _number(event, "task", "id")
        try:
            if action in _ABOUT_ONE_TASK and task:
                wait = _HINT_SECONDS if studio_project == record.training_id else 0
                self.queue.submit(Job(jobs.sync_task.__name__, (record.id, studio_project, task)), wait=wait)
            # In the companion projects it is we who add and delete tasks.
            elif action in _ABOUT_ANNOTATIONS or (action in _ABOUT_TASKS and studio_project == record.id):
                self.queue.submit(Job(jobs.sync_project.__name__, (record.id,)))
        except RedisError as error:
            log.warning("Redis cannot be reached (%s). The next sweep will make up for it.", error)

    def _record(self, project: object) -> ProjectRecord:
        number = _number({"id": str(project).partition(".")[0]}, "id")
        record = self.workspace.store.owner_of(number) if number else None
        if record is None or record.id != number:
            raise InputError(f"shouldknow does not know project {number}. Run `shouldknow project attach {number}`.")
        return record

    def _prepare(self) -> None:
        records = self.workspace.store.projects()
        for record in records:
            try:
                with self.workspace.open(record.id) as project:
                    connect_backend(project)
            except ShouldKnowError as error:
                log.warning("Project %d is not connected to the backend. %s", record.id, error)
        for record in records[-1:]:
            if record.model:
                with suppress(ShouldKnowError), self.workspace.models.using(record):
                    log.info("Model %s is loaded.", record.model_version)


def _number(payload: Any, *keys: str) -> int | None:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, Mapping) else None
    digits = str(payload)
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 10 else None

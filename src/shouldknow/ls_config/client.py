"""Label Studio's API through its SDK, with failures put into words that a user can act on."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel

from shouldknow.analysis.errors import InputError, ServiceError
from shouldknow.ls_config.payloads import Annotation, Prediction, StudioProject, Task

PAGE_SIZE = 100
_IMPORT_SIZE = 1000
_TIMEOUT_SECONDS = 120
# The server applies the one list to tasks, and to the annotations and predictions within them.
_TASK_FIELDS = ",".join(sorted({*Task.model_fields, *Annotation.model_fields, *Prediction.model_fields}))
_DETAIL_CHARACTERS = 300

Payload = TypeVar("Payload", bound=BaseModel)


class NotFoundError(ServiceError):
    """The project or task does not exist, or no longer does."""


class RefusedError(ServiceError):
    """Label Studio understood the request and will not carry it out."""


class Studio:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not an address of Label Studio. Write it as in http://localhost:8080.")
        if not token.isascii() or not token.strip().isprintable():
            raise InputError("The token holds characters that no token has. Copy it again from Account & Settings.")
        with self.calling("connect"):
            # No retries: the SDK would also repeat an import whose answer was lost, and double its tasks.
            self._sdk = LabelStudio(base_url=self.url, api_key=token.strip(), timeout=_TIMEOUT_SECONDS, max_retries=0)

    @contextmanager
    def calling(self, action: str) -> Iterator[Any]:
        """The SDK, for a block whose failures are reported as failing to do `action`."""
        try:
            yield getattr(self, "_sdk", None)
        except ApiError as error:
            raise self._explain(error, action) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise ServiceError(
                f"Label Studio at {self.url} cannot be reached ({cause}). "
                "Check the address, or start one with `shouldknow up`."
            ) from None

    def _explain(self, error: ApiError, action: str) -> ServiceError:
        body = error.body.model_dump() if isinstance(error.body, BaseModel) else error.body
        if error.status_code == 401:
            return ServiceError(
                f"Label Studio at {self.url} rejected the token. Copy one from its Account & Settings page "
                "into --token or LABEL_STUDIO_API_KEY."
            )
        if not isinstance(body, dict | list):
            kind = NotFoundError if error.status_code == 404 else ServiceError
            return kind(
                f"Could not {action}: {self.url} answered {error.status_code}, and not as Label Studio's API does. "
                "Check the address and the server's log."
            )
        detail = (body.get("validation_errors") or body.get("detail")) if isinstance(body, dict) else None
        kind = {404: NotFoundError, 400: RefusedError, 403: RefusedError}.get(error.status_code, ServiceError)
        return kind(f"Could not {action}. Label Studio says: {str(detail or body)[:_DETAIL_CHARACTERS]}")

    def check(self) -> None:
        with self.calling("sign in") as sdk:
            sdk.users.whoami()

    def project(self, id: int) -> StudioProject:
        try:
            with self.calling(f"read project {id}") as sdk:
                return _parse(StudioProject, sdk.projects.get(id))
        except NotFoundError:
            self.check()
            raise NotFoundError(
                f"Label Studio at {self.url} has no project {id}. Take the number from the project's address."
            ) from None

    def create_project(self, **settings: Any) -> StudioProject:
        with self.calling("create the project") as sdk:
            return _parse(StudioProject, sdk.projects.create(**settings))

    def update_project(self, id: int, **settings: Any) -> StudioProject:
        with self.calling(f"update project {id}") as sdk:
            sdk.projects.update(id, **settings)
        return self.project(id)

    def delete_project(self, id: int) -> None:
        with suppress(NotFoundError), self.calling(f"delete project {id}") as sdk:
            sdk.projects.delete(id)

    def page(self, project: int, *, after: int = 0) -> list[Task]:
        """The next tasks by id. Unlike numbered pages, this loses none when tasks are deleted meanwhile."""
        return self._tasks(project, "greater", after)

    def tasks(self, project: int) -> Iterator[Task]:
        after = 0
        while page := self.page(project, after=after):
            yield from page
            after = page[-1].id

    def task(self, project: int, id: int) -> Task | None:
        # Through the listing, because fetching one task makes Label Studio call the backend and wait.
        return next(iter(self._tasks(project, "equal", id)), None)

    def _tasks(self, project: int, operator: str, id: int) -> list[Task]:
        condition = {"filter": "filter:tasks:id", "operator": operator, "type": "Number", "value": id}
        query = {"filters": {"conjunction": "and", "items": [condition]}, "ordering": ["tasks:id"]}
        with self.calling(f"read the tasks of project {project}") as sdk:
            pager = sdk.tasks.list(
                project=project,
                query=json.dumps(query),
                page_size=PAGE_SIZE,
                include=_TASK_FIELDS,
                resolve_uri=False,
            )
            return [_parse(Task, task) for task in pager.items or ()]

    def import_tasks(self, project: int, tasks: Sequence[Mapping[str, Any]]) -> list[int]:
        ids = []
        for start in range(0, len(tasks), _IMPORT_SIZE):
            with self.calling(f"import into project {project}") as sdk:
                batch = tasks[start : start + _IMPORT_SIZE]
                ids += sdk.projects.import_tasks(project, request=batch, return_task_ids=True).task_ids
        return ids

    def merge_data(self, project: int, id: int, changes: Mapping[str, Any]) -> None:
        """Change some keys of a task's data. A PATCH replaces all of it, so read it at the last moment."""
        task = self.task(project, id)
        if task and any(key not in task.data or task.data[key] != value for key, value in changes.items()):
            self.update_task(id, data=task.data | dict(changes))

    def update_task(self, id: int, **fields: Any) -> None:
        with suppress(NotFoundError), self.calling(f"update task {id}") as sdk:
            sdk.tasks.update(str(id), **fields)

    def delete_task(self, id: int) -> None:
        with suppress(NotFoundError), self.calling(f"delete task {id}") as sdk:
            sdk.tasks.delete(str(id))

    def delete_predictions(self, ids: Iterable[int]) -> None:
        for id in ids:
            with suppress(NotFoundError), self.calling(f"delete prediction {id}") as sdk:
                sdk.predictions.delete(id)

    def add_annotation(self, task: int, annotation: Mapping[str, Any]) -> None:
        with self.calling(f"add an annotation to task {task}") as sdk:
            sdk.annotations.create(task, **annotation)

    def link(self, project: int, *, task: int | None = None) -> str:
        return f"{self.url}/projects/{project}/data" + (f"?task={task}" if task else "")


def _parse(kind: type[Payload], value: Any) -> Payload:
    return kind.model_validate(value.model_dump(warnings=False))

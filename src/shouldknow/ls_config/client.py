"""Label Studio's API through its SDK, with failures put into words that a user can act on."""

import json
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import httpx
from label_studio_sdk.base_client import LabelStudioBase
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel, RootModel, ValidationError

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.ls_config.payloads import StudioAnnotation, StudioPrediction, StudioProject, StudioTask
from shouldknow.ls_config.refusals import NotFoundError, RefusedError, Retries, put_into_words

PAGE_SIZE = 100
_IMPORT_SIZE = 1000
_TIMEOUT_SECONDS = 120
# The server applies the one list to tasks, and to the annotations and predictions within them.
_FIELDS = ",".join(sorted({*StudioTask.model_fields, *StudioAnnotation.model_fields, *StudioPrediction.model_fields}))
_ID_PAGE = 2000
_IMPORT_POLLS = 600
_THIS_MACHINE = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
_MOMENT = "%Y-%m-%dT%H:%M:%S.%fZ"

Payload = TypeVar("Payload", bound=BaseModel)


class _Listing(BaseModel):
    tasks: list[StudioTask]
    total: int


class _Import(BaseModel):
    status: str
    error: str | None = None
    task_ids: list[int] | None = None


class Studio:
    """One Label Studio server."""

    def __init__(self, url: str, token: str, *, public_url: str | None = None) -> None:
        self.url, self.public_url = url.rstrip("/"), (public_url or url).rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not an address of Label Studio. Write it as in http://localhost:8080.")
        if not token.isascii() or not token.strip().isprintable():
            raise InputError("The token holds characters that no token has. Copy it again from Account & Settings.")
        with self.calling("connect"):
            # On a connection that is used again, Label Studio's own server holds each answer back for 40 ms.
            limits = httpx.Limits(max_keepalive_connections=20 if self.url.startswith("https:") else 0)
            # A proxy cannot reach this machine's servers, and must not see their token.
            address = httpx.URL(self.url)
            direct = {f"all://{address.netloc.decode()}": None} if _THIS_MACHINE.fullmatch(address.host) else None
            transport = httpx.Client(
                auth=Retries(self.url, token.strip()), follow_redirects=True, limits=limits, mounts=direct
            )
            # The base client, as the full one takes two seconds to import pandas and three cloud libraries.
            # With the slash, the SDK also finds the route that renews a token on a server under a sub-path.
            self._sdk = LabelStudioBase(
                base_url=self.url + "/",
                api_key=token.strip(),
                timeout=_TIMEOUT_SECONDS,
                max_retries=0,
                httpx_client=transport,
            )

    @contextmanager
    def calling(self, action: str) -> Iterator[Any]:
        """Yield the SDK, and report the block's failures as failing to do `action`."""
        try:
            yield getattr(self, "_sdk", None)
        except ApiError as error:
            raise put_into_words(error, action, self.url) from None
        except (json.JSONDecodeError, ValidationError):
            raise put_into_words(ApiError(status_code=200), action, self.url) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise ServiceError(
                f"Label Studio at {self.url} cannot be reached ({cause}). "
                "Check the address, or start one with `shouldknow up`."
            ) from None

    def check(self) -> None:
        """Raise `ServiceError` unless the server takes the token."""
        with self.calling("sign in") as sdk:
            sdk.users.whoami()

    def project(self, id: int) -> StudioProject:
        try:
            # Asked for everything, the server would count all the tasks and annotations each time.
            fields = {"include": ",".join(StudioProject.model_fields)}
            return self._get(StudioProject, f"api/projects/{id}/", fields, action=f"read project {id}")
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

    def page(self, project: int, *, after: int = 0, since: datetime | None = None) -> list[StudioTask]:
        """Return the next tasks by id. Unlike numbered pages, this loses none when tasks are deleted meanwhile."""
        changed = [_where("updated_at", "greater", "Datetime", f"{since.astimezone(UTC):{_MOMENT}}")] if since else []
        return self._list(project, _where("id", "greater", "Number", after), *changed)[0]

    def pages(self, project: int, *, after: int = 0) -> Iterator[list[StudioTask]]:
        while page := self.page(project, after=after):
            yield page
            after = page[-1].id

    def task(self, project: int, id: int) -> StudioTask | None:
        # Through the listing, because fetching one task makes Label Studio call the backend and wait.
        return next(iter(self._list(project, _where("id", "equal", "Number", id))[0]), None)

    def task_ids(self, project: int) -> set[int]:
        ids, after = set[int](), 0
        while page := self._list(project, _where("id", "greater", "Number", after), size=_ID_PAGE, fields="id")[0]:
            ids.update(task.id for task in page)
            after = page[-1].id
        return ids

    def last_change(self, project: int) -> tuple[datetime | None, int]:
        """Return when a task or one of its annotations last changed, and how many tasks there are."""
        newest, total = self._list(project, order="-tasks:updated_at", size=1, fields="id,updated_at")
        return newest[0].updated_at if newest else None, total

    def _list(
        self, project: int, *conditions: object, order: str = "tasks:id", size: int = PAGE_SIZE, fields: str = _FIELDS
    ) -> tuple[list[StudioTask], int]:
        query = json.dumps({"filters": {"conjunction": "and", "items": conditions}, "ordering": [order]})
        parameters = {"project": project, "query": query, "page_size": size, "include": fields, "resolve_uri": False}
        parameters["fields"] = "all" if fields == _FIELDS else "task_only"
        try:
            listing = self._get(_Listing, "api/tasks/", parameters, action=f"read the tasks of project {project}")
        except NotFoundError:
            # This says so if the project is gone.
            self.project(project)
            raise
        return listing.tasks, listing.total

    def _get(self, kind: type[Payload], path: str, parameters: Mapping[str, Any], *, action: str) -> Payload:
        """Fetch JSON through the SDK's transport alone, as its own models are slower than the server."""
        with self.calling(action) as sdk:
            ask = partial(sdk._client_wrapper.httpx_client.request, path, method="GET", params=parameters)
            # The server fails on a page if one of its tasks is deleted just then.
            answer = first if (first := ask()).status_code != 500 else ask()
            if not answer.is_success:
                is_json = "json" in answer.headers.get("content-type", "")
                raise ApiError(status_code=answer.status_code, body=answer.json() if is_json else answer.text)
            return kind.model_validate_json(answer.content)

    def prediction_versions(self, project: int) -> list[str]:
        """Return the model versions of a project's stored predictions, the latest first."""
        path = f"api/projects/{project}/model-versions/"
        counts = self._get(RootModel[dict[str, int]], path, {}, action="list the predictions")
        return [version for version, count in counts.root.items() if count]

    def import_predictions(self, project: int, predictions: Sequence[Mapping[str, Any]]) -> None:
        if predictions:
            with self.calling(f"add predictions to project {project}") as sdk:
                sdk.projects.import_predictions(project, request=predictions)

    def import_tasks(self, project: int, tasks: Sequence[Mapping[str, Any]]) -> list[int]:
        """Add tasks, and return their ids in the same order."""
        ids: list[int] = []
        for start in range(0, len(tasks), _IMPORT_SIZE):
            with self.calling(f"import into project {project}") as sdk:
                batch = tasks[start : start + _IMPORT_SIZE]
                answer = sdk.projects.import_tasks(project, request=batch, return_task_ids=True).dict(by_alias=True)
            ids += answer.get("task_ids") or self._queued_import(project, answer["import"])
        return ids

    def _queued_import(self, project: int, id: int) -> list[int]:
        """Wait for an import, which every edition but Community runs in the background, and return its task ids."""
        for _ in range(_IMPORT_POLLS):
            found = self._get(_Import, f"api/projects/{project}/imports/{id}/", {}, action=f"follow import {id}")
            if found.status == "completed" and found.task_ids:
                return found.task_ids
            if found.status == "failed":
                raise RefusedError(f"Could not import into project {project}. Label Studio says: {found.error}")
            time.sleep(1)
        raise ServiceError(f"Label Studio has not finished import {id} into project {project}. Wait, then run `sync`.")

    def merge_data(self, project: int, id: int, changes: Mapping[str, Any], *, without: Collection[str] = ()) -> None:
        """Change or remove some keys of a task's data. A PATCH replaces all of it, so read it at the last moment."""
        for task in self._list(project, _where("id", "equal", "Number", id), fields="id,data")[0]:
            data = {key: value for key, value in (task.data | dict(changes)).items() if key not in without}
            if data != task.data:
                self.update_task(id, data=data)

    def update_task(self, id: int, **fields: Any) -> None:
        with suppress(NotFoundError), self.calling(f"update task {id}") as sdk:
            sdk.tasks.update(str(id), **fields)

    def delete_task(self, id: int) -> None:
        with suppress(NotFoundError), self.calling(f"delete task {id}") as sdk:
            sdk.tasks.delete(str(id))

    def update_prediction(self, id: int, **fields: Any) -> None:
        with suppress(NotFoundError), self.calling(f"update prediction {id}") as sdk:
            sdk.predictions.update(id, **fields)

    def delete_predictions(self, ids: Iterable[int]) -> None:
        for id in ids:
            with suppress(NotFoundError), self.calling(f"delete prediction {id}") as sdk:
                sdk.predictions.delete(id)

    def add_annotation(self, task: int, annotation: Mapping[str, Any]) -> None:
        with self.calling(f"add an annotation to task {task}") as sdk:
            sdk.annotations.create(task, **annotation)

    def link(self, project: int, *, task: int | None = None) -> str:
        return f"{self.public_url}/projects/{project}/data" + (f"?task={task}" if task else "")


def _parse(kind: type[Payload], value: Any) -> Payload:
    return kind.model_validate(value.model_dump(warnings=False))


def _where(column: str, operator: str, type: str, value: object) -> dict[str, object]:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": type, "value": value}

"""What is wrong with this installation, and how to put it right."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from shouldknow.analysis.errors import ServiceError, ShouldKnowError
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.models import describe_model
from shouldknow.ls_backend.queues import RedisQueue, queue_state
from shouldknow.ls_backend.services.processes import answers
from shouldknow.ls_backend.store.records import ProjectRecord
from shouldknow.ls_config.ml_backend import is_connected


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    message: str


def examine(workspace: Workspace) -> Iterator[Check]:
    store = _check("Store", lambda: f"{len(workspace.store.projects())} projects in {workspace.settings.home}")
    studio = _check("Label Studio", partial(_studio, workspace))
    yield from (store, studio)
    yield _check("Jobs", partial(_jobs, workspace))
    yield _check("Backend", partial(_backend, workspace))
    if store.ok and studio.ok:
        for record in workspace.store.projects():
            yield _check(f"Project {record.id}", partial(_project, workspace, record))


def _check(name: str, look: Callable[[], str]) -> Check:
    try:
        return Check(name, True, look())
    except ShouldKnowError as error:
        return Check(name, False, str(error))


def _studio(workspace: Workspace) -> str:
    workspace.studio.check()
    return f"{workspace.studio.url} accepts the token"


def _jobs(workspace: Workspace) -> str:
    if workspace.settings.redis_url is None:
        return "no Redis, so they run in the backend's process"
    RedisQueue(workspace.settings).check()
    state = queue_state(workspace.settings)
    if not state.workers:
        raise ServiceError(f"No worker is running, and {state.waiting} jobs wait. Run `shouldknow worker`.")
    return f"{state.workers} working, {state.waiting} waiting"


def _backend(workspace: Workspace) -> str:
    url = workspace.settings.backend_url
    if url is None or not answers(f"{url}/health"):
        raise ServiceError(
            f"It does not answer{f' at {url}' if url else ''}. Run `shouldknow up` or `shouldknow serve`."
        )
    return f"{url} answers"


def _project(workspace: Workspace, record: ProjectRecord) -> str:
    with workspace.open(record.id) as project:
        controls = project.codec.controls
    model = f"model {describe_model(record.model).version}" if record.model else "no model"
    if (record.attachment is None or record.attachment.prefill) and not is_connected(workspace.studio, record.id):
        raise ServiceError("Label Studio is not connected to the backend. Restart the backend, and read its log.")
    if failures := workspace.store.of(record.id).failures():
        raise ServiceError(f"{len(failures)} jobs have failed. `shouldknow status` says why, and `sync` tries again.")
    return f"{record.file.title}: texts from ${controls.field}, {model}"

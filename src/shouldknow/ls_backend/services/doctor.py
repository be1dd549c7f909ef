"""What is wrong with this installation, and how to put it right."""

import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from shouldknow.analysis.core.errors import ServiceError, ShouldKnowError
from shouldknow.ls_backend.models import describe_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import RedisQueue, queue_state
from shouldknow.ls_backend.services.processes import answers
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_config.ml_backend import is_connected, probe, settings_to_reach
from shouldknow.ls_config.refusals import RefusedError


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    message: str


def examine(workspace: Workspace, *, quick: bool = False) -> Iterator[Check]:
    """Yield the result of each check. With `quick`, only those of the store and the queue."""
    if quick:
        yield _check("Store", lambda: f"{len(workspace.store.project_ids())} projects")
        yield _check("Jobs", partial(_jobs, workspace, every_queue=False))
        return
    store = _check("Store", lambda: f"{len(workspace.store.projects())} projects in {workspace.settings.home}")
    studio = _check("Label Studio", partial(_studio, workspace))
    yield from (store, studio)
    yield _check("Jobs", partial(_jobs, workspace))
    yield _check("Device", _device)
    backend = _check("Backend", partial(_backend, workspace))
    if store.ok and studio.ok and workspace.settings.backend_url:
        # Its address may mean something only to Label Studio, whose word then settles it.
        way_back = _check("The way back", partial(_way_back, workspace))
        yield from [way_back] if way_back.ok and not backend.ok else [backend, way_back]
    else:
        yield backend
    if store.ok and studio.ok:
        for record in workspace.store.projects():
            yield _check(f"Project {record.id}", partial(_project, workspace, record))


def _check(name: str, look: Callable[[], str]) -> Check:
    try:
        return Check(name, True, look())
    except ShouldKnowError as error:
        return Check(name, False, str(error))


def _device() -> str:
    import torch

    from shouldknow.ls_backend.models.neural.network import best_device

    if best_device().type == "cuda":
        return f"models run on the GPU ({torch.cuda.get_device_name()})"
    if torch.version.cuda is None:
        return "models run on the CPU, as this torch is not built for CUDA"
    return f"models run on the CPU, as there is no GPU with a driver for this torch's CUDA {torch.version.cuda}"


def _studio(workspace: Workspace) -> str:
    workspace.studio.check()
    return f"{workspace.studio.url} accepts the token"


def _jobs(workspace: Workspace, *, every_queue: bool = True) -> str:
    if workspace.settings.redis_url is None:
        return "no Redis, so they run in the backend's process"
    RedisQueue(workspace.settings).check()
    state = queue_state(workspace.settings)
    if not state.workers or (every_queue and state.unserved):
        queues = " and ".join(state.unserved)
        raise ServiceError(f"No worker listens on {queues}, and {state.waiting} jobs wait. Run `shouldknow worker`.")
    return f"{state.workers} working, {state.waiting} waiting"


def _backend(workspace: Workspace) -> str:
    url = workspace.settings.backend_url
    if url is None or not answers(f"{url}/health"):
        raise ServiceError(
            f"It does not answer{f' at {url}' if url else ''}. Run `shouldknow up` or `shouldknow serve`."
        )
    return f"{url} answers"


def _way_back(workspace: Workspace) -> str:
    url, studio = workspace.settings.backend_url or "", workspace.studio
    try:
        if not any(record.connected and is_connected(studio, record.id) for record in workspace.store.projects()):
            probe(studio, url=url, secret=workspace.settings.secrets().backend)
    except RefusedError as error:
        try:
            address = socket.getaddrinfo(urlsplit(url).hostname, None)[0][4][0]
        except OSError:
            raise error from None
        needed = "".join(f"\n  {name}={value}" for name, value in settings_to_reach(str(address)).items())
        raise ServiceError(f"{error}\nTo call {address}, Label Studio needs:{needed}") from None
    return f"Label Studio reaches {url}"


def _project(workspace: Workspace, record: ProjectRecord) -> str:
    with workspace.open(record.id) as project:
        controls = project.codec.controls
    model = f"model {describe_model(spec).version}" if (spec := workspace.spec_of(record)) else "no model"
    served = record.connected and (record.attachment is None or record.attachment.prefill)
    if served and not is_connected(workspace.studio, record.id):
        raise ServiceError("Label Studio is not connected to the backend. Restart the backend, and read its log.")
    if failures := workspace.store.of(record.id).failures():
        raise ServiceError(f"{len(failures)} jobs have failed. `shouldknow status` says why, and `sync` tries again.")
    how = "" if record.connected else "; not connected to a backend, so it follows each sync"
    return f"{record.file.title}: texts from ${controls.field}, {model}{how}"

"""Commands that run servers."""

import logging
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import Home, Judgments, Token, Url
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models import Markers, describe_model

if TYPE_CHECKING:
    from shouldknow.ls_backend.services.stack import Stack

app = typer.Typer()

StudioPort = Annotated[int, typer.Option("--port", min=1, max=65535, help="Label Studio's port.")]
BackendPort = Annotated[int, typer.Option(min=1, max=65535, help="The backend's port.")]
BackendHost = Annotated[str, typer.Option(help="The address that the backend listens on.")]
BackendUrl = Annotated[str | None, typer.Option(help="The backend's address as Label Studio sees it.")]


class DemoTask(StrEnum):
    RELATION = "relation"
    SENTIMENT = "sentiment"


@app.command()
@reads_data
def demo(
    task: Annotated[DemoTask, typer.Option(help="Which bundled sample to use.")] = DemoTask.RELATION,
    data: Annotated[Path | None, typer.Option("--data", metavar="DATA", help="Your data, not the sample.")] = None,
    judgments: Judgments = None,
    train: Annotated[
        Path | None, typer.Option(metavar="DATA", help="What to train on; by default half of --data.")
    ] = None,
    model: OptionalModelSource = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    port: StudioPort = 8080,
    backend_port: BackendPort = 9090,
    home: Home = None,
    url: Url = None,
    token: Token = None,
    *,
    reader: DataReader,
) -> None:
    """Run the whole loop: a project with pre-filled tasks waiting, and flagged items to review."""
    from shouldknow.ls_backend.demo import Demo
    from shouldknow.ls_backend.services.stack import Ports, running
    from shouldknow.ls_backend.settings import Settings

    if data is None and (judgments or train):
        raise InputError("--judgments and --train go with --data. Give that too.")
    if data and task is DemoTask.SENTIMENT:
        raise InputError("--task chooses a bundled sample. Leave it out, and give --data with --model or labels.")
    bundled = Demo.sentiment if task is DemoTask.SENTIMENT else Demo.bundled
    plan = Demo.of_files(data, judgments, train, reader) if data else bundled()
    spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code) if model is not None else None
    if spec:
        describe_model(spec)
    settings = Settings.given(home=home, url=url, token=token)
    with suppress(KeyboardInterrupt), running(settings, Ports(port, backend_port)) as stack:
        spec = spec or plan.model(settings)
        workspace = stack.finish()
        project = plan.load(workspace, spec)
        state = project.status()
        assert state.review_project is not None
        waiting = state.progress.items - state.progress.complete
        _serve_until_stopped(
            stack,
            Annotate=f"{project.url}  ({counted(waiting, 'task')} waiting)",
            Review=f"{workspace.studio.link(state.review_project)}  ({state.cards_waiting} flagged)",
        )


@app.command()
def up(
    port: StudioPort = 8080,
    backend_port: BackendPort = 9090,
    backend_host: BackendHost = "127.0.0.1",
    backend_url: BackendUrl = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Run Label Studio, Redis, the backend and the workers. With --url, use the Label Studio that you have."""
    from shouldknow.ls_backend.services.stack import Ports, running
    from shouldknow.ls_backend.settings import Settings

    settings = Settings.given(home=home, url=url, token=token)
    settings.backend_url = backend_url or settings.backend_url
    with suppress(KeyboardInterrupt), running(settings, Ports(port, backend_port, backend_host)) as stack:
        stack.finish()
        _serve_until_stopped(stack, Open=str(settings.url), Backend=str(settings.backend_url))


def _serve_until_stopped(stack: "Stack", **lines: str) -> None:
    if stack.login:
        lines["Email"], lines["Password"] = stack.login
    lines["Manage"] = f"{stack.settings.manager_link()}  (password {stack.settings.secrets().manager})"
    lines["Jobs"] = "RQ workers on Redis" if stack.settings.redis_url else "in process, as there is no Redis"
    lines["Logs"] = str(stack.settings.folder("logs"))
    print("\nshouldknow is ready.\n", *(f"  {name:<9} {line}" for name, line in lines.items()), sep="\n")
    print("\nPress Ctrl-C to stop. Everything is kept for the next start.", flush=True)
    stack.watch()


@app.command()
def serve(
    host: BackendHost = "127.0.0.1",
    port: BackendPort = 9090,
    backend_url: BackendUrl = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Run the ML backend alone, and connect the projects to it."""
    from shouldknow.ls_backend.logs import log_as
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.services.processes import listen
    from shouldknow.ls_backend.services.stack import local_address
    from shouldknow.ls_backend.serving import app as server
    from shouldknow.ls_backend.settings import Settings

    with listen(host, port, flag="--port") as listener:
        settings = Settings.load(home=home, url=url, token=token)
        workspace = Workspace(settings)
        workspace.studio.check()
        settings.backend_url = backend_url or Settings.given().backend_url or local_address(host, port)
        settings.save(backend_url=settings.backend_url)
        log_as("backend", settings)
        logging.getLogger(__name__).info("The backend is at %s.", settings.backend_url)
        with suppress(KeyboardInterrupt):
            server.serve(workspace, listener)


@app.command()
def worker(
    queue: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take only align, bulk, train or files jobs. Repeatable.")
    ] = None,
    burst: Annotated[bool, typer.Option("--burst", help="Stop when the queues are empty.")] = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Run one worker alone. It also syncs every project periodically."""
    from shouldknow.ls_backend.logs import log_as
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.queues import FILES, QueueName
    from shouldknow.ls_backend.settings import Settings
    from shouldknow.ls_backend.worker import run_worker

    if unknown := set(queue or ()) - {*QueueName, FILES}:
        raise unknown_name("queue", min(unknown), (*QueueName, FILES))
    settings = Settings.load(home=home, url=url, token=token)
    log_as("worker", settings)
    # RQ answers a second Ctrl-C with SystemExit.
    with suppress(KeyboardInterrupt, SystemExit):
        run_worker(Workspace(settings), queue or tuple(QueueName), burst=burst)


@app.command()
def password(home: Home = None) -> None:
    """Print the password of the manager's page."""
    from shouldknow.ls_backend.settings import Settings

    print(Settings.load(home=home).secrets().manager)


@app.command()
def doctor(
    quick: Annotated[bool, typer.Option("--quick", help="Check only the store and the queue.")] = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Say what is wrong, and how to fix it. Exits 1 if anything is."""
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.services.doctor import examine
    from shouldknow.ls_backend.settings import Settings

    healthy = True
    for check in examine(Workspace(Settings.load(home=home, url=url, token=token)), quick=quick):
        print(f"{'ok' if check.ok else 'PROBLEM':<8} {check.name}: {check.message}")
        healthy &= check.ok
    raise typer.Exit(0 if healthy else 1)

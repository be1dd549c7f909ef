"""Our own server for the routes that Label Studio calls, and for the manager's page."""

import socket
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from shouldknow.ls_backend.management.projects import Management
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.serving.limits import SizeLimit
from shouldknow.ls_backend.serving.manage import actions, login, projects, reports, uploads, views, what_if
from shouldknow.ls_backend.serving.manage.problems import answer_problems
from shouldknow.ls_backend.serving.service import Service


class _Setup(BaseModel):
    project: str | int
    config: str | None = Field(default=None, alias="schema")


class _Predict(BaseModel):
    project: str | int
    label_config: str | None = None
    tasks: list[dict[str, Any]]


class _Guard:
    """Turns a request away before its body is read. The manager's page has a login of its own."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if (
            scope["type"] == "lifespan"
            or path.split("/")[1:2] == ["manage"]
            or self._service.admits(path, Headers(scope=scope))
        ):
            await self._app(scope, receive, send)
        else:
            await JSONResponse({"error": "The secret is missing or wrong."}, 401)(scope, receive, send)


def create_app(service: Service) -> FastAPI:
    """Return the app with Label Studio's ML routes and the manager's pages."""
    app = FastAPI(openapi_url=None)

    app.add_middleware(SizeLimit)
    app.add_middleware(_Guard, service=service)
    settings = service.workspace.settings
    app.state.management, app.state.login = (
        Management(service.workspace, service.submit),
        login.Login(settings.secrets()),
    )
    app.state.https = (settings.manager_link() or "").startswith("https:")
    app.state.store, app.state.notices = lambda: service.workspace.store, {}
    # Fixed addresses come first, or they would be taken for a project's.
    for page in (login, projects, uploads, views, actions, what_if, reports):
        app.include_router(page.router)

    answer_problems(app)

    # Asynchronous, so that it answers even while every thread is busy with a model.
    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @app.get("/ready")
    def ready() -> Response:
        problems = service.problems()
        return JSONResponse({"ready": not problems, "problems": problems}, 503 if problems else 200)

    @app.post("/train")
    def train(body: _Setup) -> dict[str, str]:
        """Start training, for a server that does not send "Start Training" as a webhook."""
        service.start_training(body.project)
        return {"status": "ok"}

    @app.post("/setup")
    def setup(body: _Setup) -> dict[str, Any]:
        return service.setup(body.project, body.config)

    @app.post("/predict")
    def predict(body: _Predict) -> dict[str, Any]:
        return {"results": service.predict(body.project, body.label_config, body.tasks)}

    @app.post("/webhook")
    async def webhook(request: Request) -> dict[str, str]:
        await run_in_threadpool(service.hear, await request.body(), request.headers)
        return {"status": "ok"}

    return app


def serve(workspace: Workspace, listener: socket.socket) -> None:
    """Serve on a socket that is already listening, until stopped."""
    service = Service(workspace)
    server = uvicorn.Server(
        uvicorn.Config(create_app(service), log_config=None, log_level="warning", timeout_graceful_shutdown=3)
    )
    service.start()
    server.run(sockets=[listener])

"""Our own server for the four routes that Label Studio calls."""

import json
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from shouldknow.analysis.errors import ShouldKnowError
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.serving.service import Service


class _Setup(BaseModel):
    project: str | int
    config: str | None = Field(default=None, alias="schema")


class _Predict(BaseModel):
    project: str | int
    label_config: str | None = None
    tasks: list[dict[str, Any]]


def create_app(service: Service) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if service.admits(request.scope["path"], request.headers):
            return await proceed(request)
        return JSONResponse({"error": "The secret is missing or wrong."}, 401)

    @app.exception_handler(ShouldKnowError)
    async def refuse(request: Request, error: ShouldKnowError) -> Response:
        return JSONResponse({"error": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # The stock answer quotes the body, and Label Studio's holds the owner's token.
        return JSONResponse({"error": f"Check {error.errors()[0]['loc'][-1]!r} in the request."}, 400)

    # Asynchronous, so that it answers even while every thread is busy with a model.
    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @app.post("/setup")
    def setup(body: _Setup) -> dict[str, Any]:
        return service.setup(body.project, body.config)

    @app.post("/predict")
    def predict(body: _Predict) -> dict[str, Any]:
        return {"results": service.predict(body.project, body.label_config, body.tasks)}

    @app.post("/webhook")
    async def webhook(request: Request) -> dict[str, str]:
        try:
            event = json.loads(await request.body())
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            await run_in_threadpool(service.notice, event)
        return {"status": "ok"}

    return app


def serve(workspace: Workspace, listener: socket.socket) -> None:
    """Serve on a socket that is already listening, until stopped."""
    service = Service(workspace)
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_level="warning", timeout_graceful_shutdown=3))
    service.start()
    server.run(sockets=[listener])

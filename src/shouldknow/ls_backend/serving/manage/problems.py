"""Refusals: a page for a browser on the manager's pages, and JSON for a program."""

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from shouldknow.analysis.core.errors import ServiceError, ShouldKnowError
from shouldknow.ls_backend.serving.manage.assets import stylesheet
from shouldknow.ls_backend.serving.manage.pages import page


def answer_problems(app: FastAPI) -> None:
    """Give the app its handlers."""

    @app.exception_handler(ShouldKnowError)
    async def refuse(request: Request, error: ShouldKnowError) -> Response:
        code = 503 if isinstance(error, ServiceError) else 400
        in_form = request.method == "POST" and _is_ours(request)
        return (
            _page(request, code, str(error))
            if in_form or _browsing(request)
            else JSONResponse({"error": str(error)}, code)
        )

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        if _browsing(request):
            return _page(request, 404, "There is no such page.")
        # The stock answer quotes the body, and Label Studio's holds the owner's token.
        return JSONResponse({"error": f"Check {error.errors()[0]['loc'][-1]!r} in the request."}, 400)

    @app.exception_handler(HTTPException)
    async def unanswerable(request: Request, error: HTTPException) -> Response:
        if error.status_code < 400 or not _browsing(request):
            return await http_exception_handler(request, error)
        stock = error.detail in ("Not Found", "Method Not Allowed")
        return _page(request, error.status_code, "There is no such page." if stock else error.detail)


def _is_ours(request: Request) -> bool:
    return request.scope["path"].startswith("/manage/")


def _browsing(request: Request) -> bool:
    return _is_ours(request) and "text/html" in request.headers.get("accept", "")


def _page(request: Request, code: int, problem: str) -> Response:
    project = request.scope["path"].split("/")[2]
    back = project if project.isdecimal() and "no such project" not in problem else "./"
    return page(request, "problem", code, problem=problem, missing=code == 404, back=back, styles=stylesheet())

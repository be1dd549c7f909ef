"""The list of projects, the files that every page loads, and the project that a page's address names."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from shouldknow.ls_backend.management.overview import Overview
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.serving import limits
from shouldknow.ls_backend.serving.manage import assets
from shouldknow.ls_backend.serving.manage.login import Session
from shouldknow.ls_backend.serving.manage.pages import page

_KEPT_AN_HOUR = {"Cache-Control": "private, max-age=3600"}

router = APIRouter(prefix="/manage")


def _named(request: Request, project: Annotated[int, Path(ge=1, lt=2**31)], session: Session) -> ManagedProject:
    if found := request.app.state.management.project(project):
        return found
    raise HTTPException(404, "There is no such project.")


NamedProject = Annotated[ManagedProject, Depends(_named)]


def project_page(
    request: Request, name: str, named: ManagedProject, now: Overview, code: int = 200, /, **values: Any
) -> Response:
    """Render one of a project's pages."""
    link, review = named.workspace.studio.link, now.record.review_id
    studio = {"annotate": link(named.id), "review": link(review or named.id)}
    return page(request, name, code, now=now, id=named.id, tab=name, studio=studio, **values)


@router.get("")
def entrance() -> Response:
    """Add the closing slash that relative links need."""
    return RedirectResponse("manage/", 303)


@router.get("/")
def start(request: Request, session: Session) -> Response:
    """List the projects, or lead to the only one."""
    titles = request.app.state.management.titles()
    return RedirectResponse(str(*titles), 303) if len(titles) == 1 else projects(request, session)


@router.get("/projects")
def projects(request: Request, session: Session) -> Response:
    """List the projects, and offer to start another."""
    return page(request, "projects", titles=request.app.state.management.titles(), largest=limits.LARGEST_UPLOAD)


@router.get("/style.css")
def stylesheet(session: Session) -> Response:
    """Serve the stylesheet."""
    return Response(assets.stylesheet(), headers=_KEPT_AN_HOUR, media_type="text/css")


@router.get("/script.js")
def script(session: Session) -> Response:
    """Serve the script."""
    return Response(assets.script(), headers=_KEPT_AN_HOUR, media_type="text/javascript")

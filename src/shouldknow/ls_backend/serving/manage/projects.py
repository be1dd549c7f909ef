"""The list of projects, and the project that a page's address names."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from shouldknow.ls_backend.api import ManagedProject
from shouldknow.ls_backend.serving.manage.login import Session
from shouldknow.ls_backend.serving.manage.pages import page

router = APIRouter(prefix="/manage")


def _named(request: Request, project: Annotated[int, Path(ge=1, lt=2**31)], session: Session) -> ManagedProject:
    if found := request.app.state.management.project(project):
        return found
    raise HTTPException(404, "There is no such project.")


NamedProject = Annotated[ManagedProject, Depends(_named)]


@router.get("")
def entrance() -> Response:
    """Add the closing slash that relative links need."""
    return RedirectResponse("manage/", 303)


@router.get("/")
def projects(request: Request, session: Session) -> Response:
    """List the projects, or lead to the only one."""
    titles = request.app.state.management.titles()
    return RedirectResponse(str(*titles), 303) if len(titles) == 1 else page("projects", titles=titles)

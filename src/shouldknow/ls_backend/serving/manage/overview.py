"""A project's page, and what its buttons do."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from shouldknow.analysis.core.errors import InputError, ShouldKnowError
from shouldknow.analysis.report.comparison import render_comparison
from shouldknow.analysis.report.page import number, percent
from shouldknow.ls_backend.api import ManagedProject
from shouldknow.ls_backend.serving.manage.login import Session
from shouldknow.ls_backend.serving.manage.pages import Form, page
from shouldknow.ls_backend.serving.manage.projects import NamedProject

_DONE = {
    "exclude": "Their judgments no longer count, and their tasks are going back out.",
    "reinstate": "They are reinstated. The figures follow in a moment.",
    "train": "Training has been queued. Annotators can go on working.",
    "use": "The project now uses that version. Its figures fill in as the items are explained again.",
    "rollback": "The project is back on its earlier version.",
}
_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "readiness": ("Readiness", str),
    "complete": ("Items complete", "{:,.0f}".format),
    "accuracy": ("The model is right on", percent),
    "held_out_f1": ("Its reasons match people's (F1)", number),
    "context_f1": ("Its reasons match people's (F1, as older reports measured it)", number),
    "label_alpha": ("Annotators agree (α)", number),
    "flags": ("Open flags", "{:,.0f}".format),
}

router = APIRouter(prefix="/manage")


@router.get("/{project}")
def overview(request: Request, named: NamedProject, session: Session, done: str = "") -> Response:
    """Show the project, with a notice of what was just `done`."""
    return _show(request, named, session, done=_DONE.get(done, ""))


@router.post("/{project}")
def act(request: Request, named: NamedProject, session: Session, form: Form) -> Response:
    """Do what a button asks, and lead back to the project."""
    try:
        if not request.app.state.login.accepts_form(session, form.get("token", "")):
            raise InputError("That page was out of date, so nothing was changed. Try again.")
        _carry_out(named, form.get("action"), form.get("name", ""))
    except ShouldKnowError as error:
        return _show(request, named, session, problem=str(error))
    return RedirectResponse(f"{named.id}?done={form['action']}", 303)


def _carry_out(project: ManagedProject, action: str | None, name: str) -> None:
    if action == "exclude":
        project.exclude(name)
    elif action == "reinstate":
        project.reinstate(name)
    # Only a listed version: any other name would be loaded as a model.
    elif action == "use" and any(model.version == name for model in project.models()):
        project.use_model(name)
    elif action == "rollback" and name == project.model_version:
        project.roll_back()
    elif action == "train":
        project.request_training()
    else:
        raise InputError("That no longer applies, so nothing was changed.")


def _show(request: Request, project: ManagedProject, session: str, *, done: str = "", problem: str = "") -> Response:
    found = project.overview()
    return page(
        "project",
        400 if problem else 200,
        **vars(found),
        comparisons={m.version: render_comparison(m.comparison) for m in found.models if m.comparison and not m.used},
        figures=_FIGURES.items(),
        token=request.app.state.login.form_token(session),
        done=done,
        problem=problem,
    )

"""Today's report, the page that waits for it, and the dated reports."""

import time
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from shouldknow.analysis.core.wording import number, percent
from shouldknow.ls_backend.serving.manage.pages import HEADERS
from shouldknow.ls_backend.serving.manage.projects import NamedProject, project_page

# A report has a script of its own, and users' texts. In a sandbox it can reach neither the session nor the network.
_SANDBOX = {
    "Content-Security-Policy": "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; "
    "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
}
_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "readiness": ("Verdict", str),
    "complete": ("Items complete", "{:,.0f}".format),
    "accuracy": ("The model is right on", percent),
    "held_out_f1": ("Its reasons match people's (F1, from 0 to 1)", number),
    "context_f1": ("Its reasons match people's (F1, as older reports measured it)", number),
    "label_alpha": ("Agreement between annotators (α: 0 is chance, 1 is perfect)", number),
    "flags": ("Open flags", "{:,.0f}".format),
}

router = APIRouter(prefix="/manage")


@router.get("/{project}/report")
def current_report(request: Request, named: NamedProject, after: float | None = None) -> Response:
    """Lead to the latest report if nothing has changed since, or else wait for a new one."""
    latest, current = named.latest_report()
    if latest and (current or (after and latest.at.timestamp() > after)):
        return RedirectResponse(f"reports/{latest.key}", 303)
    if after is None:
        after = time.time()
        named.request_report()
    values = {"latest": latest, "after": after, "failure": named.report_failure()}
    return project_page(request, "waiting", named, named.overview(), **values)


@router.get("/{project}/reports")
def reports(request: Request, named: NamedProject) -> Response:
    """List the kept reports, with what changed between the last two."""
    return project_page(request, "reports", named, named.overview(), reports=named.store.reports(), figures=_FIGURES)


@router.get("/{project}/reports/{key}")
def dated_report(named: NamedProject, key: Annotated[str, Path(pattern=r"^[0-9-]+$")], save: bool = False) -> Response:
    """Show a kept report, or with `save` download it."""
    html = named.store.report_page(key)
    if html is None:
        raise HTTPException(404, "There is no such report.")
    saving = {"Content-Disposition": f'attachment; filename="shouldknow-{named.id}-{key}.html"'} if save else {}
    return HTMLResponse(html, headers=HEADERS | _SANDBOX | saving)

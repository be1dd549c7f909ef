"""Today's report, the page that waits for it, and the dated reports."""

import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from shouldknow.ls_backend.serving.manage.pages import HEADERS, page
from shouldknow.ls_backend.serving.manage.projects import NamedProject

# A report has a script of its own, and users' texts. In a sandbox it can reach neither the session nor the network.
_SANDBOX = {
    "Content-Security-Policy": "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
}

router = APIRouter(prefix="/manage")


@router.get("/{project}/report")
def current_report(named: NamedProject, after: float | None = None) -> Response:
    """Lead to the latest report if nothing has changed since, or else wait for a new one."""
    latest, current = named.latest_report()
    if latest and (current or (after and latest.at.timestamp() > after)):
        return RedirectResponse(f"reports/{latest.key}", 303)
    if after is None:
        after = time.time()
        named.request_report()
    return page("waiting", root="../", project=named, latest=latest, after=after, failure=named.report_failure())


@router.get("/{project}/reports/{key}")
def dated_report(named: NamedProject, key: Annotated[str, Path(pattern=r"^[0-9-]+$")], save: bool = False) -> Response:
    """Show a kept report, or with `save` download it."""
    html = named.report_page(key)
    if html is None:
        raise HTTPException(404, "There is no such report.")
    saving = {"Content-Disposition": f'attachment; filename="shouldknow-{named.id}-{key}.html"'} if save else {}
    return HTMLResponse(html, headers=HEADERS | _SANDBOX | saving)

"""What all the manager's pages share. Every link is relative, so that it works behind a proxy's sub-path too."""

from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, PackageLoader

from shouldknow.analysis.report.page import percent
from shouldknow.analysis.report.sentence import templates as report_templates

HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}
_NO_SCRIPTS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'"}

_templates = report_templates.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("shouldknow.analysis.report")])
)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]


def page(name: str, code: int = 200, *, root: str = "./", **values: Any) -> Response:
    """Render a page, in which no script can run. `root` leads from it to /manage/."""
    html = _templates.get_template(f"manage_{name}.html").render(percent=percent, root=root, **values)
    return HTMLResponse(html, code, HEADERS | _NO_SCRIPTS)

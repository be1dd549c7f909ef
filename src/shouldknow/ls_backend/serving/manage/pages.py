"""What all the manager's pages share. Every link is relative, so that it works behind a proxy's sub-path too."""

from datetime import datetime
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, PackageLoader

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.wording import counted, number, percent
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.analysis.report.sentence import templates as report_templates

COOKIE = "shouldknow_manager"
HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}
_ONLY_OURS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'self'"
}
_LARGEST_NUMBER = 1_000_000

templates = report_templates.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("shouldknow.analysis.report")])
)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]


def whole_number(form: dict[str, str], field: str, *, least: int = 0) -> int:
    """Return a field's number, where an empty one is 0."""
    text = form.get(field, "").strip() or "0"
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and least <= int(text) <= _LARGEST_NUMBER):
        raise InputError(
            f"“{text[:20]}” is not a whole number from {least} to {_LARGEST_NUMBER:,}. Nothing was changed."
        )
    return int(text)


def root_of(request: Request) -> str:
    """Return the relative address of /manage/."""
    return "../" * (request.scope["path"].count("/") - 2) or "./"


def page(request: Request, name: str, code: int = 200, **values: Any) -> Response:
    """Render a page, with the notice that the last action left. A page that refreshes itself takes none."""
    session, state = request.cookies.get(COOKIE, ""), request.app.state
    shared = {
        "root": root_of(request),
        "token": state.login.form_token(session),
        "notice": "" if "x-refresh" in request.headers else state.notices.pop(session, ""),
        "problem": "",
        "now": None,
        "percent": percent,
        "number": number,
        "counted": counted,
        "sentence": render_sentence,
        "when": _when,
    }
    return HTMLResponse(
        templates.get_template(f"manage_{name}.html").render(shared | values), code, HEADERS | _ONLY_OURS
    )


def lead_to(request: Request, address: str, notice: str = "") -> Response:
    """Lead to an address under /manage/, which shows the notice once."""
    if notice:
        request.app.state.notices[request.cookies[COOKIE]] = notice
    return RedirectResponse(root_of(request) + address, 303)


def download(content: str | bytes, name: str) -> Response:
    """Return a file to save."""
    saving = {"Content-Disposition": f'attachment; filename="{name}"', "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=HEADERS | saving, media_type="application/octet-stream")


def _when(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y, %H:%M} UTC"

"""The login page, and who may see the others: whoever knows the password, while a signed cookie lasts."""

import hmac
import re
import secrets
import time
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.serving.manage.assets import stylesheet
from shouldknow.ls_backend.serving.manage.pages import COOKIE, Form, page, root_of
from shouldknow.ls_backend.settings import Secrets, same_secret
from shouldknow.ls_backend.store.state import ENDED_SESSIONS

SESSION_SECONDS = 7 * 24 * 3600

router = APIRouter(prefix="/manage")


class Login:
    def __init__(self, known: Secrets) -> None:
        self._password = known.manager
        # With the password in the key, changing it ends every session.
        self._key = f"{known.session} {known.manager}".encode()

    def session_for(self, password: str) -> str | None:
        if not same_secret(password.strip(), self._password):
            return None
        claim = f"{int(time.time()) + SESSION_SECONDS}-{secrets.token_hex(8)}"
        return f"{claim}.{self._sign(claim)}"

    def admits(self, session: str) -> bool:
        claim, _, signature = session.partition(".")
        return same_secret(signature, self._sign(claim)) and _lasts(claim)

    def form_token(self, session: str) -> str:
        """Return a token that only our own pages know, so that no other site can submit a form in a manager's name."""
        return self._sign(f"form {session}")

    def accepts_form(self, session: str, token: str) -> bool:
        return same_secret(token, self.form_token(session))

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()


def _lasts(claim: str) -> bool:
    until = claim.partition("-")[0]
    return until.isdecimal() and int(until) > time.time()


def _admitted(request: Request, session: str) -> bool:
    state = request.app.state
    return state.login.admits(session) and session.partition(".")[0] not in state.store().shared.get(ENDED_SESSIONS)


def _signed_in(request: Request) -> str:
    session, path = request.cookies.get(COOKIE, ""), request.scope["path"]
    if not _admitted(request, session):
        onward = quote(path.removeprefix("/manage/")) if request.method == "GET" else ""
        raise HTTPException(303, headers={"Location": f"{root_of(request)}login?next={onward}"})
    return session


Session = Annotated[str, Depends(_signed_in)]


def check_token(request: Request, form: dict[str, str]) -> None:
    """Refuse a form that does not come from one of our pages."""
    if not request.app.state.login.accepts_form(request.cookies.get(COOKIE, ""), form.get("token", "")):
        raise InputError("That page was out of date, so nothing was changed. Try again.")


async def _own_form(request: Request, session: Session, form: Form) -> dict[str, str]:
    check_token(request, form)
    return form


OwnForm = Annotated[dict[str, str], Depends(_own_form)]


@router.get("/login")
def login_form(request: Request) -> Response:
    """Show the form for the password."""
    return page(request, "login", styles=stylesheet())


@router.post("/login")
def sign_in(request: Request, form: Form, next: str = "") -> Response:
    """Start a session if the password is right, and lead to the page that was asked for."""
    session, secure = request.app.state.login.session_for(form.get("password", "")), request.app.state.https
    if session is None:
        return page(request, "login", 401, problem="That is not the password.", styles=stylesheet())
    response = RedirectResponse("./" + (next if re.fullmatch(r"\d[\w/-]*", next) else ""), 303)
    # With no path it goes to this folder alone, and so not to a Label Studio on the same host.
    response.set_cookie(COOKIE, session, SESSION_SECONDS, path=None, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/logout")
def sign_out(request: Request, form: Form) -> Response:
    """End the session, also for any copy of its cookie. A program needs no token, since no other site can drive it."""
    if _admitted(request, session := request.cookies.get(COOKIE, "")):
        if "origin" in request.headers:
            check_token(request, form)
        with (store := request.app.state.store()).lock("sessions"):
            ended = [*store.shared.get(ENDED_SESSIONS), session.partition(".")[0]]
            store.shared.put(ENDED_SESSIONS, list(filter(_lasts, ended)))
    response = RedirectResponse("login", 303)
    response.set_cookie(COOKIE, "", 0, path=None)
    return response

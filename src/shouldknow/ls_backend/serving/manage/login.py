"""The login page, and who may see the others: whoever knows the password, while a signed cookie lasts."""

import hmac
import re
import time
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from shouldknow.ls_backend.serving.manage.pages import Form, page
from shouldknow.ls_backend.settings import Secrets, same_secret

COOKIE = "shouldknow_manager"
SESSION_SECONDS = 7 * 24 * 3600

router = APIRouter(prefix="/manage")


class Login:
    def __init__(self, secrets: Secrets) -> None:
        self._password = secrets.manager
        # With the password in the key, changing it ends every session.
        self._key = f"{secrets.session} {secrets.manager}".encode()

    def session_for(self, password: str) -> str | None:
        if not same_secret(password.strip(), self._password):
            return None
        until = str(int(time.time()) + SESSION_SECONDS)
        return f"{until}.{self._sign(until)}"

    def admits(self, session: str) -> bool:
        until, _, signature = session.partition(".")
        return same_secret(signature, self._sign(until)) and int(until) > time.time()

    def form_token(self, session: str) -> str:
        """Return a token that only our own pages know, so that no other site can submit a form in a manager's name."""
        return self._sign(f"form {session}")

    def accepts_form(self, session: str, token: str) -> bool:
        return same_secret(token, self.form_token(session))

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()


def _signed_in(request: Request) -> str:
    session, path = request.cookies.get(COOKIE, ""), request.scope["path"]
    if not request.app.state.login.admits(session):
        root = "../" * (path.count("/") - 2) or "./"
        onward = quote(path.removeprefix("/manage/")) if request.method == "GET" else ""
        raise HTTPException(303, headers={"Location": f"{root}login?next={onward}"})
    return session


Session = Annotated[str, Depends(_signed_in)]


@router.get("/login")
def login_form() -> Response:
    """Show the form for the password."""
    return page("login", refused=False)


@router.post("/login")
def sign_in(request: Request, form: Form, next: str = "") -> Response:
    """Start a session if the password is right, and lead to the page that was asked for."""
    session, secure = request.app.state.login.session_for(form.get("password", "")), request.app.state.https
    if session is None:
        return page("login", 401, refused=True)
    response = RedirectResponse("./" + (next if re.fullmatch(r"\d[\w/-]*", next) else ""), 303)
    # With no path it goes to this folder alone, and so not to a Label Studio on the same host.
    response.set_cookie(COOKIE, session, SESSION_SECONDS, path=None, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/logout")
def sign_out() -> Response:
    """Drop the session's cookie."""
    response = RedirectResponse("login", 303)
    response.set_cookie(COOKIE, "", 0, path=None)
    return response

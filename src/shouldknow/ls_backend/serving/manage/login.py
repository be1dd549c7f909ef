"""Who may see the manager's page: whoever knows its password, for as long as a signed cookie lasts."""

import hmac
import time

from shouldknow.ls_backend.settings import Secrets, same_secret

COOKIE = "shouldknow_manager"
SESSION_SECONDS = 7 * 24 * 3600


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
        """Only our own pages know this, so another site cannot submit a form in a manager's name."""
        return self._sign(f"form {session}")

    def accepts_form(self, session: str, token: str) -> bool:
        return same_secret(token, self.form_token(session))

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()

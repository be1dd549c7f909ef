"""Refusing a request that is larger than any real one, before it is held in memory."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 64 * 2**20
LARGEST_FORM = 16 * 2**10
"""Bytes. The login form is open to anyone, so it gets far less."""
LARGEST_EDIT = 2**18
LARGEST_UPLOAD = 50_000_000
LARGEST_EVENT = 2**20
"""Bytes of a webhook that are worth parsing, which can take over twenty times their size in memory."""


def _limit_for(path: str) -> tuple[int, HTTPException]:
    if path == "/manage/uploads":
        said = f"The file is larger than {LARGEST_UPLOAD // 10**6} MB, so nothing was changed. Upload it in parts."
        return LARGEST_UPLOAD + LARGEST_FORM, HTTPException(413, said)
    if path.startswith("/manage"):
        limit = LARGEST_EDIT if path.endswith("/what-if") else LARGEST_FORM
        return limit, HTTPException(413, f"The form is larger than {limit} bytes. Shorten what you typed.")
    return LARGEST_REQUEST, HTTPException(
        413, f"The request is larger than {LARGEST_REQUEST} bytes. Send fewer tasks at once."
    )


class SizeLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, refusal = _limit_for(scope.get("path", ""))
        declared, received = dict(scope.get("headers", ())).get(b"content-length", b"0"), 0

        async def counting() -> Message:
            nonlocal received
            if declared.isdigit() and int(declared) > limit:
                raise refusal
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        await self._app(scope, counting, send)

"""Refusing a request that is larger than any real one, before it is held in memory."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 64 * 2**20
LARGEST_FORM = 16 * 2**10
"""Bytes. The login form is open to anyone, so it gets far less."""
LARGEST_EVENT = 2**20
"""Bytes of a webhook that are worth parsing, which can take over twenty times their size in memory."""


class SizeLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = LARGEST_FORM if scope.get("path", "").startswith("/manage") else LARGEST_REQUEST
        declared, received = dict(scope.get("headers", ())).get(b"content-length", b"0"), 0
        refusal = HTTPException(413, f"The request is larger than {limit} bytes. Send fewer tasks at once.")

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

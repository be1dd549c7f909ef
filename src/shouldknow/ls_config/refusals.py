"""Label Studio's refusals: the errors that they become, and the requests that are sent again."""

import time
from collections.abc import Generator

import httpx
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel

from shouldknow.analysis.core.errors import ServiceError

_DETAIL_CHARACTERS = 300
_RETRIES = 6
_LONGEST_WAIT_SECONDS = 60


class NotFoundError(ServiceError):
    """The project or task does not exist, or no longer does."""


class RefusedError(ServiceError):
    """Label Studio understood the request and will not carry it out."""


def put_into_words(error: ApiError, action: str, url: str) -> ServiceError:
    """Return the error to raise for a failed call, with what the user can do about it."""
    body = error.body.model_dump() if isinstance(error.body, BaseModel) else error.body
    if error.status_code == 401:
        return ServiceError(
            f"Label Studio at {url} rejected the token. Copy one from its Account & Settings page "
            "into --token or LABEL_STUDIO_API_KEY."
        )
    if not isinstance(body, dict | list):
        kind = NotFoundError if error.status_code == 404 else ServiceError
        return kind(
            f"Could not {action}: {url} answered {error.status_code}, and not as Label Studio's API does. "
            "Check the address and the server's log."
        )
    detail = (body.get("validation_errors") or body.get("detail")) if isinstance(body, dict) else None
    kind = {404: NotFoundError, 400: RefusedError, 403: RefusedError}.get(error.status_code, ServiceError)
    return kind(f"Could not {action}. Label Studio says: {str(detail or body)[:_DETAIL_CHARACTERS]}")


class Retries(httpx.Auth):
    """Sends a request again where the server did nothing with it: over a rate limit, or with an expired token.

    The SDK's own retries would also repeat an import whose answer was lost, and double its tasks.
    """

    requires_response_body = True

    def __init__(self, url: str, token: str) -> None:
        self._renewal = f"{url}/api/token/refresh/", token

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        response = yield request
        for attempt in range(_RETRIES):
            if response.status_code != 429:
                break
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked) if asked.isdecimal() else 2**attempt, _LONGEST_WAIT_SECONDS))
            response = yield request
        # The SDK renews a token when our clock says that it has expired, and the server goes by its own.
        if response.status_code == 401 and request.headers.get("Authorization", "").startswith("Bearer "):
            address, token = self._renewal
            renewed = yield httpx.Request("POST", address, json={"refresh": token}, extensions=request.extensions)
            if renewed.is_success:
                request.headers["Authorization"] = f"Bearer {renewed.json()['access']}"
                yield request

"""What Label Studio answers when it will not do something, and what is done about it."""

from collections.abc import Generator

import httpx
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel

from shouldknow.analysis.core.errors import ServiceError

_DETAIL_CHARACTERS = 300


class NotFoundError(ServiceError):
    """The project or task does not exist, or no longer does."""


class RefusedError(ServiceError):
    """Label Studio understood the request and will not carry it out."""


def put_into_words(error: ApiError, action: str, url: str) -> ServiceError:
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


class RenewingAccess(httpx.Auth):
    """The SDK renews an access token when our clock says that it has expired, and the server goes by its own."""

    requires_response_body = True

    def __init__(self, url: str, token: str) -> None:
        self._renewal = f"{url}/api/token/refresh/", token

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        response = yield request
        if response.status_code == 401 and request.headers.get("Authorization", "").startswith("Bearer "):
            address, token = self._renewal
            renewed = yield httpx.Request("POST", address, json={"refresh": token}, extensions=request.extensions)
            if renewed.is_success:
                request.headers["Authorization"] = f"Bearer {renewed.json()['access']}"
                yield request

"""The log of a server: one JSON object a line, unless a person is watching, and never a secret."""

import json
import logging
import os
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import urlsplit

from shouldknow.ls_backend.progress import stderr
from shouldknow.ls_backend.settings import Settings

_SHORTEST_SECRET = 8
"""Hiding a shorter password would garble ordinary words, and show what it is."""


class _Lines(logging.Formatter):
    def __init__(self, service: str, secrets: Iterable[str | None], *, structured: bool) -> None:
        super().__init__()
        self._service, self._structured = service, structured
        self._secrets = [secret for secret in secrets if secret and len(secret) >= _SHORTEST_SECRET]

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:
            message = message.replace(secret, "[secret]")
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if not self._structured:
            return f"{at[11:19]} {message}"
        fields = {"time": at, "level": record.levelname.lower(), "service": self._service, "logger": record.name}
        return json.dumps(fields | {"message": message}, ensure_ascii=False)


def log_as(service: str, settings: Settings) -> None:
    """Send our log, and that of the libraries which serve and queue, to stderr."""
    secrets = [*settings.secrets().model_dump(exclude={"shouldknow", "install"}).values()]
    secrets += [settings.token.get_secret_value()] if settings.token else []
    secrets += [urlsplit(url.get_secret_value()).password for url in (settings.redis_url, settings.store_url) if url]
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(service, secrets, structured=not sys.stderr.isatty()))
    # A progress bar is not a line of JSON.
    if not sys.stderr.isatty():
        stderr.quiet = True
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for name in ("", "shouldknow", "rq.worker", "uvicorn"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
    logging.getLogger("shouldknow").setLevel(logging.INFO)

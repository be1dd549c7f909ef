"""Everything that `up` and `demo` run."""

import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from filelock import Timeout
from pydantic import SecretStr

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import LANES, RedisQueue, queue_state
from shouldknow.ls_backend.services.local_redis import start_redis
from shouldknow.ls_backend.services.local_studio import LOGIN, start_studio
from shouldknow.ls_backend.services.processes import LOOPBACK, Child, answers, listen, stop_all
from shouldknow.ls_backend.settings import Settings

_STUDIO_SECONDS = 900
_START_SECONDS = 180
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ports:
    studio: int = 8080
    backend: int = 9090
    backend_host: str = LOOPBACK


@dataclass
class Stack:
    settings: Settings
    ports: Ports
    own_studio: bool
    children: dict[str, Child] = field(default_factory=dict)

    @property
    def login(self) -> tuple[str, str] | None:
        return (LOGIN, self.settings.secrets().studio_password) if self.own_studio else None

    def launch(self) -> None:
        """Start what is slow to start, and return at once, so that the caller can work meanwhile."""
        settings, ports = self.settings, self.ports
        listen(ports.backend_host, ports.backend, flag="--backend-port").close()
        if settings.redis_url:
            RedisQueue(settings).check()
        if self.own_studio:
            if ports.studio == ports.backend:
                raise ServiceError("Label Studio and the backend need a port each. Change --port or --backend-port.")
            # Label Studio itself would quietly take the next port.
            listen(LOOPBACK, ports.studio, flag="--port").close()
            self._add(start_studio(settings, ports.studio))
            settings.url = f"http://{LOOPBACK}:{ports.studio}"
            settings.token = SecretStr(settings.secrets().studio_token)
        else:
            Workspace(settings).studio.check()
        if settings.redis_url or settings.queue == "process":
            return
        if started := start_redis(settings):
            settings.redis_url = SecretStr(started[1])
            self._add(started[0]).wait_until(lambda: queue_state(settings).kind == "redis", seconds=_START_SECONDS)
        else:
            log.warning("No redis-server or valkey-server was found, so jobs run in the backend's process.")

    def finish(self) -> Workspace:
        """Wait for Label Studio, then start the backend and the workers."""
        settings, ports = self.settings, self.ports
        if self.own_studio:
            log.info("Waiting for Label Studio. Its first start takes a minute or two.")
            self.children["Label Studio"].wait_until(lambda: answers(f"{settings.url}/health"), seconds=_STUDIO_SECONDS)
        workspace = Workspace(settings)
        workspace.studio.check()
        assert settings.token is not None
        redis_url = settings.redis_url and settings.redis_url.get_secret_value()
        settings.save(url=settings.url, token=settings.token.get_secret_value(), redis_url=redis_url)
        own_address = local_address(ports.backend_host, ports.backend)
        settings.backend_url = settings.backend_url or own_address
        settings.save(backend_url=settings.backend_url)
        serve = ["serve", "--host", ports.backend_host, "--port", str(ports.backend)]
        backend = self._run("Backend", *serve, "--backend-url", settings.backend_url)
        for number, lane in enumerate(LANES if redis_url else ()):
            name = f"Worker {lane} {number + 1}" if LANES.count(lane) > 1 else f"Worker {lane}"
            self._run(name, "worker", "--queue", lane)
        backend.wait_until(lambda: answers(f"{own_address}/health"), seconds=_START_SECONDS)
        return workspace

    def watch(self) -> None:
        """Block until we are stopped. One child's end must not take Label Studio from the annotators."""
        while True:
            for child in self.children.values():
                child.keep_running()
            time.sleep(0.5)

    def stop(self) -> None:
        # Ours first and together, while the servers that they say goodbye to are still there.
        servers = [child for name, child in self.children.items() if name in ("Label Studio", "Redis")]
        stop_all([child for child in self.children.values() if child not in servers])
        stop_all(servers)
        if "Redis" in self.children:
            self.settings.save(redis_url=None)

    def _add(self, child: Child) -> Child:
        self.children[child.name] = child
        return child

    def _run(self, name: str, *arguments: str) -> Child:
        # The child finds the addresses that were just saved, not those of our caller's environment.
        env = {
            key: value for key, value in os.environ.items() if key not in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY")
        }
        command = [sys.executable, "-m", "shouldknow", *arguments, "--home", str(self.settings.home)]
        return self._add(Child(name, command, logs=self.settings.folder("logs"), env=env))


def local_address(host: str, port: int) -> str:
    """Return the URL at which this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def running(settings: Settings, ports: Ports) -> Iterator[Stack]:
    """Launch the services, and stop them all however the block ends. With `settings.url`, that server is used."""
    saved = settings.saved()
    if settings.url is None and saved.get("url") and not (settings.home / "label-studio").exists():
        settings.url = saved["url"]
    if settings.url and settings.token is None and settings.url == saved.get("url"):
        settings.token = SecretStr(saved["token"])
    stack = Stack(settings, ports, own_studio=settings.url is None)
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(settings.lock("up").acquire(timeout=0))
        except Timeout:
            raise ServiceError(
                f"shouldknow is already running from {settings.home}. Stop it, or give another --home."
            ) from None
        for number in _STOP_SIGNALS:
            cleanup.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        try:
            stack.launch()
            yield stack
        finally:
            # A second Ctrl-C must not cut the clean-up short.
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            stack.stop()

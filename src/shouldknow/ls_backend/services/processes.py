"""Child processes that never outlive us, and the ports that they listen on."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import httpx

from shouldknow.analysis.core.errors import ServiceError

LOOPBACK = "127.0.0.1"
_GRACE_SECONDS = 6
_POLL_SECONDS = 0.2
_SHOWN_LINES = 6
_LONGEST_PAUSE = 60
_PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


def listen(host: str, port: int, *, flag: str) -> socket.socket:
    """Return a listening socket, or raise an error that names the `flag` which chooses another port."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        # Connections inherit this. Without it, the body of each answer waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise ServiceError(
            f"Port {port} on {host} cannot be used ({cause}). Free it, or choose another with {flag}."
        ) from None


def free_port() -> int:
    """Return a loopback port that is free just now."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def answers(url: str) -> bool:
    """Return whether a GET of `url` succeeds within two seconds."""
    try:
        return httpx.get(url, timeout=2, trust_env=False).is_success
    except httpx.HTTPError:
        return False


class Child:
    def __init__(self, name: str, command: Sequence[str], *, logs: Path, env: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.log = logs / f"{name.lower().replace(' ', '-')}.log"
        self._command, self._env, self._pause = command, env, 0.0
        self._start("w")

    def _start(self, mode: str) -> None:
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        self._seen_at = self._started_at = time.monotonic()
        with self.log.open(mode) as output:
            self.process = subprocess.Popen(
                self._command,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                # Its own group, so that Ctrl-C reaches only us and we stop the children in order.
                start_new_session=True,
                # On Linux the kernel ends it even if we are killed outright.
                preexec_fn=prctl and (lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)),
            )

    def check(self) -> None:
        """Raise `ServiceError`, with the end of its log, if the process has stopped."""
        if self.process.poll() is not None:
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-_SHOWN_LINES:])
            raise ServiceError(f"{self.name} stopped unexpectedly. The end of {self.log}:\n{tail}")

    def keep_running(self) -> None:
        """Start it again if it has stopped: at once the first time, and ever more slowly if it keeps stopping."""
        now = time.monotonic()
        if self.process.poll() is None:
            self._seen_at = now
            self._pause = 0 if now - self._started_at > _LONGEST_PAUSE else self._pause
        elif now - self._seen_at >= self._pause:
            log.warning("%s stopped, and is started again. Its log is %s.", self.name, self.log)
            self._pause = min(2 * self._pause or 1, _LONGEST_PAUSE)
            with suppress(OSError):
                self._start("a")

    def wait_until(self, ready: Callable[[], bool], *, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise ServiceError(f"{self.name} did not start within {seconds:.0f} seconds. See {self.log}.")
            time.sleep(_POLL_SECONDS)


def stop_all(children: Sequence[Child]) -> None:
    """Ask the children to stop, and kill those that have not after a few seconds."""
    running = [child.process for child in children if child.process.poll() is None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        # Also whatever it has started.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

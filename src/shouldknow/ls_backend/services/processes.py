"""Child processes that never outlive us, and the ports that they listen on."""

import ctypes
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

from shouldknow.analysis.errors import ServiceError

LOOPBACK = "127.0.0.1"
_GRACE_SECONDS = 6
_POLL_SECONDS = 0.2
_SHOWN_LINES = 6
_PR_SET_PDEATHSIG = 1


def listen(host: str, port: int, *, flag: str) -> socket.socket:
    """A listening socket, or an error that names the `flag` which chooses another port."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise ServiceError(
            f"Port {port} on {host} cannot be used ({cause}). Free it, or choose another with {flag}."
        ) from None


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def answers(url: str) -> bool:
    try:
        return httpx.get(url, timeout=2, trust_env=False).is_success
    except httpx.HTTPError:
        return False


class Child:
    def __init__(self, name: str, command: Sequence[str], *, logs: Path, env: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.log = logs / f"{name.lower().replace(' ', '-')}.log"
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                # Its own group, so that Ctrl-C reaches only us and we stop the children in order.
                start_new_session=True,
                # On Linux the kernel ends it even if we are killed outright.
                preexec_fn=prctl and (lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)),
            )

    def check(self) -> None:
        if self.process.poll() is not None:
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-_SHOWN_LINES:])
            raise ServiceError(f"{self.name} stopped unexpectedly. The end of {self.log}:\n{tail}")

    def wait_until(self, ready: Callable[[], bool], *, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise ServiceError(f"{self.name} did not start within {seconds:.0f} seconds. See {self.log}.")
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_GRACE_SECONDS)
            # Also whatever it has started.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

"""Machines made of namespaces: each has its own network, name and disk, and a cable to one switch."""

import ctypes
import os
import secrets
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.e2e.harness import CLEAN_ENV

SWITCH = "10.77.0.1"
"""Known only in the namespaces. The host's own network is not changed."""
_CLONE_NEWNET = 0x40000000


def _ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


class Network:
    """`disk` is a folder of which each machine sees only its own subfolder, in the place of the whole."""

    def __init__(self, disk, cleanup):
        self.disk, self._cleanup, self._prefix, self._count = disk, cleanup, f"shouldknow-{secrets.token_hex(3)}", 1
        try:
            self.switch = self._namespace("switch")
            _ip("-n", self.switch, "link", "add", "bridge0", "type", "bridge")
            subprocess.run(["unshare", "--mount", "--uts", "true"], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("needs `ip`, `unshare` and the right to make namespaces")
        _ip("-n", self.switch, "address", "add", f"{SWITCH}/24", "dev", "bridge0")
        _ip("-n", self.switch, "link", "set", "bridge0", "up")

    def machine(self, name, env):
        namespace, self._count = self._namespace(name), self._count + 1
        _ip("-n", self.switch, "link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", namespace)
        _ip("-n", self.switch, "link", "set", name, "master", "bridge0", "up")
        _ip("-n", namespace, "address", "add", f"10.77.0.{self._count}/24", "dev", "eth0")
        _ip("-n", namespace, "link", "set", "eth0", "up")
        return Machine(self, name, namespace, f"10.77.0.{self._count}", env)

    def forward(self, listener, target):
        """Pass connections on. Each side is a namespace, or None for the host's, with an address. Returns the port."""
        server = self._cleanup.enter_context(inside(listener[0], lambda: socket.create_server(listener[1])))
        self._cleanup.callback(server.shutdown, socket.SHUT_RDWR)

        def accept():
            with suppress(OSError):
                while True:
                    threading.Thread(target=join, args=(server.accept()[0],), daemon=True).start()

        def join(near):
            with near, suppress(OSError), inside(target[0], lambda: socket.create_connection(target[1])) as far:
                (back := threading.Thread(target=_pump, args=(far, near), daemon=True)).start()
                _pump(near, far)
                back.join()

        threading.Thread(target=accept, daemon=True).start()
        return server.getsockname()[1]

    def keep(self, process):
        """Have the process killed at the end."""
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process

    def _namespace(self, name):
        _ip("netns", "add", namespace := f"{self._prefix}-{name}")
        self._cleanup.callback(_ip, "netns", "delete", namespace)
        _ip("-n", namespace, "link", "set", "lo", "up")
        return namespace


class Machine:
    def __init__(self, network, name, namespace, address, env):
        self.name, self.namespace, self.address, self._network = name, namespace, address, network
        self.home, self.log = network.disk / name / "home", network.disk.with_name(f"{name}.log")
        self.home.mkdir(parents=True)
        self._env = CLEAN_ENV | env | {"SHOULDKNOW_HOME": str(network.disk / "home")}

    def start(self, *command):
        """Run a program here, with its output in `log`."""
        script = 'hostname "$1" && mount --bind "$2/$1" "$2" && shift 2 && exec "$@"'
        apart = ["ip", "netns", "exec", self.namespace, "unshare", "--mount", "--uts", "sh", "-c", script, "sh"]
        with self.log.open("a") as log:
            words = map(str, (*apart, self.name, self._network.disk, *command))
            return self._network.keep(subprocess.Popen(list(words), env=self._env, stdout=log, stderr=log))

    def shouldknow(self, *args):
        return self.start(sys.executable, "-m", "shouldknow", *args)

    def sees(self, path):
        return self.start("test", "-e", path).wait() == 0

    def unplug(self):
        _ip("-n", self._network.switch, "link", "set", self.name, "down")


@contextmanager
def network(disk):
    with ExitStack() as cleanup:
        yield Network(disk, cleanup)


def inside(namespace, action):
    """Return what `action` does in a network namespace. Its sockets and child processes stay there."""

    def enter():
        if namespace:
            with Path("/run/netns", namespace).open() as handle:
                if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), _CLONE_NEWNET):
                    raise OSError(os.strerror(ctypes.get_errno()))
        return action()

    # In a thread of its own, as a namespace is a thread's.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(enter).result()


def _pump(source, sink):
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)

"""A real Valkey or Redis, private to one folder, that lives exactly as long as this process."""

import fcntl
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from taskbus.model.errors import SetupError
from taskbus.runtime.programs import conda_program

_SOCKET = "redis.sock"
_LOG = "redis.log"
_LONGEST_SOCKET_PATH = 100
_PREDECESSOR_SECONDS = 60

_SETTINGS = {
    "port": "0",
    "unixsocket": _SOCKET,
    "unixsocketperm": "700",
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    "save": "",
    # Redis and Valkey cannot read each other's snapshots, but both read plain commands.
    "aof-use-rdb-preamble": "no",
    "auto-aof-rewrite-min-size": "256mb",
    # Keeps a TaskHash with a small package in the compact encoding.
    "hash-max-listpack-value": "2048",
}

# The shell becomes the server, beside a child that stops it when our end of its standard input closes.
# That happens however this process ends, SIGKILL included.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill $$) & exec "$@"'


def server_program() -> Path:
    for name in ("valkey-server", "redis-server"):
        if path := shutil.which(name):
            banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
            if (major := re.search(r"v=(\d+)", banner)) and int(major[1]) >= 7:
                return Path(path)
    return conda_program("valkey-server 9.*", "valkey-server")


def _wait_until(is_done: Callable[[], bool]) -> None:
    while not is_done():
        time.sleep(0.01)


def _take_over(lock: IO[str], folder: Path) -> None:
    """The server inherits the lock, so one that is still stopping after a hard kill is waited for."""
    deadline = time.monotonic() + _PREDECESSOR_SECONDS

    def is_free() -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() > deadline:
            raise SetupError(f"An earlier Redis is still running in {folder}. Stop it, then start again.")
        return False

    _wait_until(is_free)


def _answers(socket_path: Path) -> bool:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.connect(str(socket_path))
        probe.sendall(b"PING\r\n")
        return probe.recv(16).startswith(b"+PONG")
    return False


@contextmanager
def _short_path(folder: Path) -> Iterator[Path]:
    """A Unix socket's path is limited to about 100 bytes, so a deep folder is reached through a link."""
    if len(bytes(folder / _SOCKET)) <= _LONGEST_SOCKET_PATH:
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="taskbus-", dir="/tmp") as shortcut:
        link = Path(shortcut) / "data"
        link.symlink_to(folder)
        yield link


@contextmanager
def embedded_redis(folder: Path, program: Path | None = None) -> Iterator[str]:
    """Yields the server's URL once it has loaded its data."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = [part for name, value in _SETTINGS.items() for part in (f"--{name}", value)]
    command = ["/bin/sh", "-c", _TETHER, "sh", str(program or server_program()), *options]
    with ExitStack() as stack:
        lock = stack.enter_context((folder / "redis.lock").open("a"))
        _take_over(lock, folder)
        socket_path = stack.enter_context(_short_path(folder.absolute())) / _SOCKET
        log = stack.enter_context((folder / _LOG).open("w"))
        # In a session of its own, so that Ctrl-C stops the service first and the server after it.
        server = stack.enter_context(
            subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        )
        _wait_until(lambda: server.poll() is not None or _answers(socket_path))
        if server.returncode is not None:
            last_lines = "\n".join((folder / _LOG).read_text(errors="replace").splitlines()[-5:])
            raise SetupError(f"The embedded Redis did not start. The end of {folder / _LOG}:\n{last_lines}")
        yield f"unix://{quote(str(socket_path))}"

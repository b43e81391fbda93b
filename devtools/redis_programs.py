"""The servers that Taskbus supports, fetched once into the user's cache."""

import shlex
import subprocess
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from taskbus.runtime.programs import conda_program

# The server, and the libraries of its own that a minimal system lacks.
_DEBIAN_PACKAGES = ("redis-tools", "libatomic1", "libjemalloc2", "liblzf1")


def _unpack_debian_packages(folder: Path) -> None:
    """With package lists of its own, so that it needs no root and changes nothing in the system."""
    for name in ("lists/partial", "cache"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}/cache"]
    subprocess.run([*apt, "update"], cwd=folder, check=True)
    subprocess.run([*apt, "download", *_DEBIAN_PACKAGES], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)


def debian_redis() -> Path:
    """The system's own release, which on Debian 12 is 7.0. Needs apt."""
    folder = user_cache_path("taskbus") / "programs" / "debian-redis"
    folder.mkdir(parents=True, exist_ok=True)
    launcher, server = folder / "redis-server", folder / "usr/bin/redis-server"
    with FileLock(folder / "lock"):
        if not launcher.exists():
            _unpack_debian_packages(folder)
            # One program, which goes by the name that it is called.
            server.unlink(missing_ok=True)
            server.symlink_to("redis-check-rdb")
            libraries = shlex.quote(":".join(map(str, folder.glob("usr/lib/*-linux-*"))))
            launcher.touch(0o755)
            launcher.write_text(
                f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {shlex.quote(str(server))} "$@"\n'
            )
    return launcher


def redis_8() -> Path:
    return conda_program("redis-server 8.*", "redis-server")


def valkey_9() -> Path:
    return conda_program("valkey-server 9.*", "valkey-server")

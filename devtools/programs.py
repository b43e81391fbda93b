"""Installs programs from conda-forge into the user's cache."""

import asyncio
import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from filelock import FileLock
from platformdirs import user_cache_path


def conda_program(spec: str, executable: str) -> Path:
    """Only the first call for a spec needs the network."""
    programs = user_cache_path("taskbus") / "dev-programs"
    programs.mkdir(parents=True, exist_ok=True)
    prefix = programs / hashlib.sha256(spec.encode()).hexdigest()[:16]
    # Packages embed their prefix, so an install cannot be built elsewhere and renamed into place.
    finished = prefix / ".finished"
    with FileLock(prefix.with_suffix(".lock")):
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            # The caller's thread may already run an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _install(spec, prefix)).result()
            finished.touch()
    program = prefix / "bin" / executable
    if not program.exists():
        raise FileNotFoundError(f"The conda-forge package {spec!r} has no program {executable!r}.")
    return program


async def _install(spec: str, prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)

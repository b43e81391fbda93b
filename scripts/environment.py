"""Builds .venv from the pinned requirements, and again whenever they change.

Usage: environment.py [dev] [bench]. Runs on a bare Python, so it imports only the standard library.
"""

import compileall
import fcntl
import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def install(name: str, source: Path, *pip_arguments: str) -> None:
    stamp = VENV / f"{name}.installed"
    fingerprint = hashlib.sha256(source.read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print(f"Installing {source.relative_to(ROOT)} into .venv ...", file=sys.stderr)
    pip = [str(VENV / "bin/python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.run([*pip, "--no-deps", *pip_arguments], stdout=sys.stderr).returncode:
        sys.exit(f"Could not install {source.relative_to(ROOT)}; pip's message is above.")
    stamp.write_text(fingerprint)


def main(groups: list[str]) -> None:
    with (ROOT / ".venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ((VENV / "bin/pip").exists() and (VENV / "bin/python").exists()):
            venv.create(VENV, with_pip=True, clear=True, symlinks=True)
        for group in ["run", *groups]:
            pins = ROOT / "requirements" / f"{group}.txt"
            install(group, pins, "--requirement", str(pins))
        install("project", ROOT / "pyproject.toml", "--editable", str(ROOT))
        if sys.dont_write_bytecode:
            # pip compiles what it installs, but not a checkout, which would then be compiled at every start.
            compileall.compile_dir(ROOT / "src", quiet=2)


if __name__ == "__main__":
    main(sys.argv[1:])

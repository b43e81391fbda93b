"""Running the `taskbus` command, and seeing what it leaves behind."""

import socket
import subprocess
import sys
from urllib.parse import urlsplit

from devtools.service import clean_environment


def taskbus(folder, *arguments, **variables):
    command = [sys.executable, "-m", "taskbus", *map(str, arguments)]
    environment = clean_environment(variables)
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=90)


def refusal(folder, *arguments, **variables):
    """The message of a command that must fail cleanly."""
    run = taskbus(folder, *arguments, **variables)
    assert run.returncode != 0 and "Traceback" not in run.stderr, run.stderr
    return run.stderr


def is_listening(url):
    parts = urlsplit(url)
    is_unix = parts.scheme == "unix"
    with socket.socket(socket.AF_UNIX if is_unix else socket.AF_INET) as probe:
        return probe.connect_ex(parts.path if is_unix else (parts.hostname, parts.port)) == 0

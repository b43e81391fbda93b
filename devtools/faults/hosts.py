"""One `taskbus serve` behind a proxy, restarted as a service manager would."""

import asyncio
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from devtools.faults.caller import KEY
from devtools.faults.proxy import Proxy
from devtools.service import RunningService, running_service

_START_SECONDS = 120


class Host:
    def __init__(self, folder: Path, sink_url: str, **settings: object) -> None:
        self.folder, self._settings = folder, settings
        self.front = Proxy(0)
        self.log_file = folder / "all-starts.log"
        self._running = ExitStack()
        self._service: RunningService | None = None
        folder.mkdir(mode=0o700)
        (folder / "taskbus.toml").write_text(f'[[sinks]]\nname = "harness"\nurl = "{sink_url}"\n')

    async def start(self) -> None:
        """A start may be refused while another fault lasts, so it is tried again."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._service:
            try:
                await asyncio.to_thread(self._start_once)
            except RuntimeError:
                if time.monotonic() > deadline:
                    raise

    def kill(self) -> None:
        if self._service:
            self._service.process.kill()
        self._service = None
        # Its port is free now, for any program to take.
        self.front.target = self.folder / "nowhere"
        self._running.close()

    def _start_once(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._keep_log)
            self._service = stack.enter_context(running_service(self.folder, admin_key=KEY, **self._settings))
            self.front.target = urlsplit(self._service.url).port or 0
            self._running = stack.pop_all()

    def _keep_log(self) -> None:
        with self.log_file.open("ab") as log:
            log.write((self.folder / "serve.log").read_bytes())

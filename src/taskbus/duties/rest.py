"""Lets the frequent duties of an idle workspace rest, so that one poll stands in for all of theirs."""

import asyncio
import time

from taskbus.engine.engine import Engine
from taskbus.engine.verbs.sweeps import IsAstir

POLL_SECONDS = 0.1
# Longer than the gaps in light traffic, whose reads of the ledger would each wait for a poll.
_AWAKE_SECONDS = 10
_IS_ASTIR = IsAstir(ahead_millis=1000)


class Rest:
    def __init__(self, engine: Engine, workspace: str, awake_seconds: float = _AWAKE_SECONDS) -> None:
        self._engine, self._workspace, self._awake_seconds = engine, workspace, awake_seconds
        self._awake_until = 0.0
        self.awake = asyncio.Event()

    async def poll(self) -> bool:
        if await self._engine.run(self._workspace, _IS_ASTIR):
            self._awake_until = time.monotonic() + self._awake_seconds
            self.awake.set()
        elif time.monotonic() >= self._awake_until:
            self.awake.clear()
        return False

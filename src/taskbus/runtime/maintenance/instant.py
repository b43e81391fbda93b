"""Redis and the ledger as they both were at one instant, while the service goes on.

Neither can simply be copied first. An older ledger lacks steps that Redis has since trimmed, and payloads
that it has shed; a newer one has steps that Redis knows nothing of. So relays pause while the ledger's view
is fixed and Redis forks. Each step is then in that ledger, or in the fork's journal, or in both.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from taskbus.engine.engine import Engine
from taskbus.engine.snapshot import NoSnapshot, can_fork_now, forked
from taskbus.ledger.snapshot import LedgerView, relays_paused
from taskbus.model.errors import SetupError
from taskbus.runtime.embedded import embedded_redis, fetched_valkey, server_program

_BUSY_SECONDS = 0.2
_IN_MEMORY = {"appendonly": "no"}


class Instant(NamedTuple):
    engine: Engine
    ledger: LedgerView


@asynccontextmanager
async def as_they_run(redis_url: str, database_url: str) -> AsyncIterator[Instant]:
    async with AsyncExitStack() as stack:
        engine, ledger = Engine(redis_url), LedgerView(database_url)
        stack.push_async_callback(engine.close)
        stack.push_async_callback(ledger.close)
        await ledger.require_tables()
        yield Instant(engine, ledger)


async def _take(live: Instant, file: Path) -> None:
    async with AsyncExitStack() as stack:
        transfer = None
        while transfer is None:
            async with relays_paused(live.ledger.url):
                if await can_fork_now(live.engine):
                    await live.ledger.freeze()
                    transfer = await stack.enter_async_context(forked(live.engine))
            await asyncio.sleep(0 if transfer else _BUSY_SECONDS)
        await transfer.save(file)


def _load(stack: AsyncExitStack, folder: Path) -> str:
    """The server at hand may be older than the one that wrote the snapshot. Valkey 9 can read any that
    has only the types which Taskbus uses."""
    try:
        return stack.enter_context(embedded_redis(folder, server_program(), settings=_IN_MEMORY))
    except SetupError:
        settings = _IN_MEMORY | {"rdb-version-check": "relaxed"}
    try:
        return stack.enter_context(embedded_redis(folder, fetched_valkey(), settings=settings))
    except SetupError as error:
        raise NoSnapshot(f"No server on this machine can load Redis's snapshot. {error}") from None


@asynccontextmanager
async def one_instant(redis_url: str, database_url: str) -> AsyncIterator[Instant]:
    """Its engine leads to a private server that holds the snapshot."""
    async with AsyncExitStack() as stack:
        live = await stack.enter_async_context(as_they_run(redis_url, database_url))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="taskbus-")))
        await _take(live, folder / "dump.rdb")
        engine = Engine(await asyncio.to_thread(_load, stack, folder))
        stack.push_async_callback(engine.close)
        (folder / "dump.rdb").unlink()
        yield Instant(engine, live.ledger)

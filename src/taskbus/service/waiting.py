"""Holds a push open until there is work for the worker, the time is up, or the client has gone."""

import asyncio
import secrets
import time

from taskbus.engine.replies import HoldView
from taskbus.engine.verbs.waiting import StopWaiting, Wait
from taskbus.service.context import Call

_HOLD_BYTES = 6
# Waits end on a common tick, so that a large floor's time-outs share their wake-ups and writes to Redis.
_TICK_SECONDS = 0.1


async def _wait_once(
    call: Call, worker_id: str, seconds: float, gone: asyncio.Future[None]
) -> HoldView | bool:
    """An assignment, False for none, or True if the wait was cut short and may be taken up again."""
    backends, workspace = call.backends, call.principal.workspace
    mailbox, hold = await backends.mailboxes.of(workspace), secrets.token_urlsafe(_HOLD_BYTES)
    with mailbox.closed_on_outage(), mailbox.expecting(hold) as letter:
        if given := await call.run(Wait(worker_id, hold, mailbox.channel, round(seconds * 1000))):
            outcome: HoldView | bool = given
        else:
            if not mailbox.is_broken:
                timeout = seconds + -(time.monotonic() + seconds) % _TICK_SECONDS
                await asyncio.wait((letter, gone), timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            outcome = letter.result() if letter.done() else mailbox.is_broken
    if isinstance(outcome, HoldView) and not gone.done():
        return outcome
    # Not as the caller, whose credential may have been revoked meanwhile: the request must leave the line.
    stop = StopWaiting(worker_id, hold, gone.done(), call.repeat.key if call.repeat else None)
    with mailbox.closed_on_outage():
        return await backends.engine.run(workspace, stop) or outcome is True


async def wait_for_work(call: Call, worker_id: str, seconds: float) -> HoldView | None:
    deadline, gone = time.monotonic() + seconds, asyncio.ensure_future(call.disconnected())
    try:
        while True:
            outcome = await _wait_once(call, worker_id, max(0, deadline - time.monotonic()), gone)
            if isinstance(outcome, HoldView):
                return outcome
            if not outcome or gone.done() or call.backends.stopping.is_set() or time.monotonic() >= deadline:
                return None
    finally:
        gone.cancel()

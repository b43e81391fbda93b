"""Leases, preassignments and schedules that have come due, and what earlier steps left to finish."""

import asyncio

from taskbus.engine.verbs.sweeps import AttendWaiters, Expire, ResumeChores, Wake
from taskbus.service.context import Backends

_SWEEPS = (Expire(), Wake(), AttendWaiters(), ResumeChores())


async def sweep_timers(backends: Backends, workspace: str) -> bool:
    """One slice of each kind, so that a flood of one cannot delay the others. True while more is due."""
    # Sent together: while the relay is busy, each return to this thread costs more than a slice does.
    return any(await asyncio.gather(*(backends.engine.run(workspace, sweep) for sweep in _SWEEPS)))

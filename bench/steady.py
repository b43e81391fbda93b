"""Complete-and-next at a fixed rate, whatever the service does."""

import asyncio
import time
from collections.abc import Callable
from itertools import count

from bench.connection import Desk
from bench.subject import WORK_PACKAGE, Subject, send_in_bulk

CYCLES_PER_SECOND = 500
TASK = {"roles": ["keyer"], "workPackage": WORK_PACKAGE}
_WORKER_IDS = [f"steady-{number}" for number in range(128)]


def staff(taskbus: Subject, tasks: int) -> None:
    send_in_bulk(taskbus.http, "workers", ({"workerId": name, "roles": ["keyer"]} for name in _WORKER_IDS))
    send_in_bulk(taskbus.http, "tasks", (TASK | {"taskId": f"steady-{n}"} for n in range(tasks)))
    taskbus.settle()


async def steady_cycles(taskbus: Subject, is_over: Callable[[float], bool]) -> list[float]:
    """Each cycle's milliseconds, from when it was due: a wait for a free worker counts.

    `is_over` is given the seconds into the run at which the next cycle is due.
    """
    due_times: asyncio.Queue[float | None] = asyncio.Queue()
    millis = []

    async def work(desk: Desk) -> None:
        while due := await due_times.get():
            await desk.cycle()
            millis.append((time.perf_counter() - due) * 1000)
        desk.connection.close()

    async def keep_time() -> None:
        started = time.perf_counter()
        for number in count():
            due = started + number / CYCLES_PER_SECOND
            await asyncio.sleep(due - time.perf_counter())
            if is_over(due - started):
                break
            due_times.put_nowait(due)
        for _ in desks:
            due_times.put_nowait(None)

    desks = await asyncio.gather(*(Desk.open(taskbus, name) for name in _WORKER_IDS))
    await asyncio.gather(keep_time(), *map(work, desks))
    return millis

"""Push behind a million tasks that the worker may not take, against push with no backlog."""

import asyncio
import secrets
import time
from argparse import Namespace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import uvloop

from bench import fast_load
from bench.figures import BenchError, alternate, print_table, ratio
from bench.subject import WORK_PACKAGE, Subject, answer, running_taskbus, send_in_bulk

THRESHOLDS = 1000
ROUTING = {"roles": ["clerk"], "branch": "north"}
PROFILE = {"roles": ["clerk"], "branches": ["north"], "score": THRESHOLDS}
BACKLOG_TASK = ROUTING | {"workerBanList": ["banned"], "workPackage": WORK_PACKAGE}
# Below any push, and above most of the commands inside one, whose logging would slow it.
SLOW_LOG_MICROS = 10


class Cause(NamedTuple):
    name: str
    reason: str
    worker_id: str
    profile: dict[str, Any] = {}
    # How the tasks that the worker may take differ from the backlog. Without it they share its lane.
    routing: dict[str, Any] = {}
    many_lanes: bool = False


CAUSES = [
    Cause("role", "role", "auditor", {"roles": ["auditor"]}, {"roles": ["auditor"]}),
    Cause("branch", "branch", "southerner", {"branches": ["south"]}, {"branch": "south"}),
    Cause("ban", "banned", "banned"),
    Cause("clone family", "clone_family", "veteran"),
    Cause("score, 1,000 thresholds", "score", "novice", {"score": 0}, {"scoreAbove": -1}, many_lanes=True),
    Cause("ban, 1,000 thresholds", "banned", "banned", many_lanes=True),
]


class Timing(NamedTuple):
    http_micros: float
    redis_micros: float


async def _load_one_lane(taskbus: Subject, size: int) -> None:
    """The veteran completes each family's clone, which leaves its original queued."""
    drafts = (BACKLOG_TASK | {"taskId": f"t{n}", "clones": {"count": 1}} for n in range(size))
    await fast_load.create_tasks(taskbus, drafts)
    answer(taskbus.http.put("/workers/veteran", json=PROFILE | {"capacity": fast_load.CALLS_IN_FLIGHT}))
    if (completed := await fast_load.complete_everything(taskbus, "veteran")) != size:
        raise BenchError(f"The veteran completed {completed:,} segments of {size:,} families.")


async def _load(one_lane: Subject, many_lanes: Subject, size: int) -> None:
    drafts = (BACKLOG_TASK | {"taskId": f"t{n}", "scoreAbove": n % THRESHOLDS} for n in range(size))
    await asyncio.gather(_load_one_lane(one_lane, size), fast_load.create_tasks(many_lanes, drafts))


def _check_backlog(taskbus: Subject, cause: Cause, size: int) -> None:
    queued = answer(taskbus.http.get("/queues/default"))["counts"]["queued"]
    explained = taskbus.http.get(f"/workers/{cause.worker_id}/explain", params={"segmentId": f"t{size - 1}"})
    reasons = answer(explained)["reasons"]
    if (queued, reasons) != (size, [cause.reason]):
        raise BenchError(f"The backlog for '{cause.name}' has {queued:,} tasks, refused for {reasons}.")


def _time_pushes(taskbus: Subject, cause: Cause, pushes: int) -> Timing:
    """Redis's slow log gives its own time for the very pushes that are timed over HTTP."""
    task_ids = [secrets.token_hex(8) for _ in range(pushes)]
    task = ROUTING | cause.routing | {"workPackage": WORK_PACKAGE}
    send_in_bulk(taskbus.http, "tasks", (task | {"taskId": task_id} for task_id in task_ids))
    taskbus.settle()
    taskbus.redis.slowlog_reset()
    over_http = []
    for task_id in task_ids:
        started = time.perf_counter()
        reply = taskbus.http.post(f"/workers/{cause.worker_id}/next")
        over_http.append((time.perf_counter() - started) * 1e6)
        given = answer(reply)
        if not given or given["taskId"] != task_id:
            raise BenchError(f"Behind '{cause.name}', push gave {given} instead of task {task_id}.")
        answer(taskbus.http.post(f"/assignments/{given['assignmentId']}/complete"))
    in_redis = [
        entry["duration"]
        for entry in taskbus.redis.slowlog_get(-1)
        if entry["command"].startswith(b"FCALL") and entry["command"].split()[1].endswith(b"_next")
    ]
    if len(in_redis) != pushes:
        raise BenchError(f"The slow log holds {len(in_redis)} of {pushes} pushes.")
    taskbus.settle()
    return Timing(median(over_http), median(in_redis))


def _compare(empty: Subject, loaded: Subject, cause: Cause, rounds: int, pushes: int) -> list[str]:
    sides = {"empty": empty, "loaded": loaded}
    timers = {side: partial(_time_pushes, taskbus, cause, pushes) for side, taskbus in sides.items()}
    samples = alternate(timers, rounds)
    row = [cause.name]
    for field in Timing._fields:
        alone, behind = ([getattr(timing, field) for timing in samples[side]] for side in sides)
        row += [f"{median(alone):,.0f}", f"{median(behind):,.0f}", ratio(behind, alone)]
    return row


def run(options: Namespace) -> None:
    size, rounds, pushes = (5000, 1, 30) if options.quick else (1_000_000, 5, 100)
    with running_taskbus() as empty, running_taskbus() as one_lane, running_taskbus() as many_lanes:
        started = time.monotonic()
        with fast_load.unrecorded(one_lane), fast_load.unrecorded(many_lanes):
            uvloop.run(_load(one_lane, many_lanes, size))
        print(f"Loaded two backlogs of {size:,} tasks in {time.monotonic() - started:.0f} s.", flush=True)
        for taskbus in (empty, one_lane, many_lanes):
            profiles = (PROFILE | cause.profile | {"workerId": cause.worker_id} for cause in CAUSES)
            send_in_bulk(taskbus.http, "workers", profiles)
            taskbus.redis.config_set("slowlog-log-slower-than", SLOW_LOG_MICROS)
            taskbus.redis.config_set("slowlog-max-len", 1_000_000)
        rows = []
        for cause in CAUSES:
            loaded = many_lanes if cause.many_lanes else one_lane
            _check_backlog(loaded, cause, size)
            rows.append(_compare(empty, loaded, cause, rounds, pushes))
    print(f"Microseconds for one push; median of {rounds} x {pushes}.\n")
    print_table(["Cause", "HTTP, empty", "Behind", "Ratio", "Redis, empty", "Behind", "Ratio"], rows)

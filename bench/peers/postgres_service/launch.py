"""Starts the baseline on a seeded, throwaway database."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import asyncpg

from bench.subject import WORK_PACKAGE
from devtools.postgres import free_port, temporary_postgres

HERE = Path(__file__).parent
START_SECONDS = 60

# What every seeded task and worker looks like; seed Taskbus with the same.
ROLE = "clerk"
BRANCH = "north"
SCORE_ABOVE = 50
WORKER_SCORE = 80
PRIORITIES = 3

# Room for a large backlog, and no checkpoint in the middle of a run. Durability is left alone.
SETTINGS = {
    "shared_buffers": "512MB",
    "max_wal_size": "4GB",
    "jit": "off",
}


@contextmanager
def postgres_service(
    key: str,
    worker_ids: Sequence[str],
    tasks: int,
    *,
    processes: int = 1,
    pool_size: int = 4,
    settings: Mapping[str, str] = SETTINGS,
) -> Iterator[str]:
    """Yields the base URL.

    The defaults were the fastest on two cores shared with wrk. With more cores or a slower fsync,
    try more `processes` and a larger `pool_size`, which is for each process.
    """
    with temporary_postgres(settings) as database_url:
        asyncio.run(_seed(database_url, worker_ids, tasks))
        port = free_port()
        command = [
            *(sys.executable, "-m", "uvicorn", f"{__package__}.app:app", f"--app-dir={HERE.parents[2]}"),
            *("--host=127.0.0.1", f"--port={port}", f"--workers={processes}"),
            *("--loop=uvloop", "--http=httptools", "--log-level=warning"),
            *("--no-access-log", "--no-proxy-headers", "--no-server-header"),
        ]
        environment = os.environ | {
            "BASELINE_KEY": key,
            "BASELINE_DATABASE_URL": database_url,
            "BASELINE_POOL_SIZE": str(pool_size),
        }
        with subprocess.Popen(command, env=environment) as server:
            try:
                asyncio.run(_wait_for_pools(server, database_url, processes * pool_size))
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


async def _seed(database_url: str, worker_ids: Sequence[str], tasks: int) -> None:
    database = await asyncpg.connect(database_url)
    try:
        await database.execute((HERE / "schema.sql").read_text())
        await database.copy_records_to_table(
            "workers",
            columns=["worker_id", "roles", "branches", "score"],
            records=[(worker_id, [ROLE], [BRANCH], WORKER_SCORE) for worker_id in worker_ids],
        )
        package = json.dumps(WORK_PACKAGE, separators=(",", ":"))
        await database.copy_records_to_table(
            "tasks",
            columns=["task_id", "priority", "roles", "branch", "score_above", "work_package"],
            records=((f"t{n}", n % PRIORITIES, [ROLE], BRANCH, SCORE_ABOVE, package) for n in range(tasks)),
        )
        # Otherwise the measured run would pay for vacuuming and flushing the seed. The empty history
        # is left out, so that the planner does not take it for a table that stays empty.
        await database.execute("VACUUM (FREEZE, ANALYZE) tasks, workers")
        await database.execute("CHECKPOINT")
    finally:
        await database.close()


async def _wait_for_pools(server: subprocess.Popen[bytes], database_url: str, connections: int) -> None:
    """One answer over HTTP would not do: a process that is late would get none of wrk's connections."""
    others = (
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    deadline = time.monotonic() + START_SECONDS
    database = await asyncpg.connect(database_url)
    try:
        while await database.fetchval(others) < connections:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The baseline did not start; Uvicorn's message is above.")
            await asyncio.sleep(0.05)
    finally:
        await database.close()
    # Uvicorn listens just after its pool is full.
    await asyncio.sleep(0.5)

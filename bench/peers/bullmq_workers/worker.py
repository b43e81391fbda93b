"""`seed ORDER` adds jobs. `work ORDER` does them until its input ends, and prints how many."""

import asyncio
import json
import sys
from typing import Any

import uvloop
from bullmq import Queue, Worker


async def seed(order: dict[str, Any], connection: str) -> None:
    queue = Queue(order["queue"], {"connection": connection})
    for first in range(0, order["jobs"], 1000):
        options = (
            {"priority": 1 + n % order["priorities"], "removeOnComplete": order["remove"]}
            for n in range(min(1000, order["jobs"] - first))
        )
        await queue.addBulk([{"name": "job", "data": order["payload"], "opts": each} for each in options])
    await queue.close()


async def work(order: dict[str, Any], connection: str) -> None:
    done = 0

    async def count(job: object, token: str) -> None:
        nonlocal done
        done += 1

    options = {"connection": connection, "concurrency": order["concurrency"]}
    workers = [Worker(order["queue"], count, options) for _ in range(order["workers"])]
    await asyncio.to_thread(sys.stdin.read)
    await asyncio.gather(*(worker.close(force=True) for worker in workers))
    print(done)


if __name__ == "__main__":
    given = json.loads(sys.argv[2])
    uvloop.run({"seed": seed, "work": work}[sys.argv[1]](given, f"unix://{given['socket']}"))

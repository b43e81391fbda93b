import asyncio
import threading
import time

import pytest

from taskbus import AsyncClient
from taskbus.client import errors
from taskbus.client.loop import CannotBeDone, Skip


@pytest.fixture(autouse=True)
def ana(bus):
    bus.worker("ana")


def test_each_outcome_of_a_handler(client, bus):
    for task_id in ("skip", "fail", "taken", "done"):
        bus.task(task_id, workPackage=task_id)

    def handle(held):
        if held.work_package == "skip":
            raise Skip("not mine")
        if held.work_package == "fail":
            raise CannotBeDone("torn")
        if held.work_package == "taken":
            bus.post("/tasks/taken/cancel")
        return {"ok": True}

    assert client.work("ana", handle, until_idle=True) == 1
    assert bus.segment("skip")["workerBanList"] == ["ana"]
    assert bus.segment("fail")["reason"] == "torn"
    assert bus.segment("done")["result"] == {"ok": True}


def test_the_lease_outlives_slow_work(client, bus):
    bus.put("/queues/default", {"leaseSeconds": 3})
    bus.task("t")

    def wait_for_a_renewal(held):
        first = bus.segment("t")["expiresAt"]
        while (segment := bus.segment("t"))["expiresAt"] == first:
            time.sleep(0.05)
        return segment["status"]

    client.work("ana", wait_for_a_renewal, until_idle=True)
    assert (bus.segment("t")["result"], bus.segment("t")["attempts"]) == ("assigned", 0)


@pytest.mark.parametrize("capacity", [1, 2])
@pytest.mark.parametrize("error", [ValueError, SystemExit])
def test_an_exception_or_exit_puts_the_work_back(client, bus, error, capacity):
    bus.worker("ana", capacity=capacity)
    bus.task("t")

    def handle(_):
        raise error

    with pytest.raises(error):
        client.work("ana", handle)
    assert bus.segment("t")["status"] == "queued"


def test_a_refused_result_puts_the_work_back(client, bus):
    bus.put("/queues/default", {"resultSchema": {"type": "number"}})
    bus.task("t")
    with pytest.raises(errors.Invalid):
        client.work("ana", lambda _: "text")
    assert bus.segment("t")["status"] == "queued"


def test_it_waits_for_work_and_takes_no_more_once_stopped(connect, bus):
    stop = threading.Event()
    tasks = {"tasks": [{"taskId": task_id, "roles": ["keyer"]} for task_id in "ab"]}
    threading.Timer(0.2, bus.post, ["/bulk/tasks", tasks]).start()
    client = connect(bus.url, bus.as_worker("ana").key)
    assert client.work("ana", lambda _: stop.set(), stop=stop) == 1
    assert bus.segment("b")["status"] == "queued"


async def test_cancelling_puts_the_work_back(bus):
    bus.task("t")
    started = asyncio.Event()

    async def handle(_):
        started.set()
        await asyncio.Future()

    async with AsyncClient(bus.url, bus.key) as client:
        loop = asyncio.create_task(client.work("ana", handle))
        await started.wait()
        loop.cancel()
        with pytest.raises(asyncio.CancelledError):
            await loop
    assert bus.segment("t")["status"] == "queued"

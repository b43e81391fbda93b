from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.bus import eventually


def take(bus, worker_id, **profile):
    bus.worker(worker_id, **profile)
    return bus.next(worker_id)


def answer(bus, worker_id, result, **profile):
    held = take(bus, worker_id, **profile)
    bus.complete(held, result)
    return held


def examine(bus, worker_id, right=0, wrong=0):
    """Gives a worker known answers to get right and wrong, whatever their profile."""
    draft = {"roles": ["examined"], "expected": True, "preassignTo": worker_id}
    bus.post("/bulk/tasks", {"tasks": [draft] * (right + wrong)})
    for result in [True] * right + [False] * wrong:
        bus.complete(bus.next(worker_id), result)


def measure(bus, worker_id):
    worker = bus.get(f"/workers/{worker_id}")
    return worker["accuracy"], worker["sampleSize"]


def kinds(bus, task_id):
    return [event["type"] for event in bus.every(f"/tasks/{task_id}/history")]


def complete_with_text(bus, held, result):
    """For JSON that Python's numbers would round."""
    return bus.http.post(f"/assignments/{held['assignmentId']}/complete", content=f'{{"result": {result}}}')


@contextmanager
def waiting(bus, worker_id):
    with ThreadPoolExecutor(1) as thread:
        request = thread.submit(bus.next, worker_id, wait=15)
        eventually(lambda: bus.redis.hexists(bus.redis_key("waiters"), worker_id) or request.done())
        assert not request.done()
        yield request

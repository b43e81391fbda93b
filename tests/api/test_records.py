"""Creating, changing, listing and deleting, and the keys that other programs may read."""

from datetime import datetime

import pytest

from tests.support.problems import assert_problem

WORKER = {
    "name": None,
    "roles": [],
    "taskIdentifiers": [],
    "branches": [],
    "score": None,
    "capacity": 1,
    "active": True,
}
OTHER_WORKER = {
    "name": "Desk 1",
    "roles": ["A"],
    "taskIdentifiers": ["b"],
    "branches": ["c"],
    "score": 0.5,
    "capacity": 3,
    "active": False,
}
QUEUE = {"priority": 0, "mode": "both", "paused": False, "leaseSeconds": 900, "maxAttempts": 5}
OTHER_QUEUE = {"priority": -3, "mode": "pull", "paused": True, "leaseSeconds": 7, "maxAttempts": 2}


@pytest.mark.parametrize(
    ("path", "defaults", "others"), [("/workers/a", WORKER, OTHER_WORKER), ("/queues/q", QUEUE, OTHER_QUEUE)]
)
def test_put_replaces_patch_changes_and_null_clears(bus, path, defaults, others):
    for field in defaults:
        assert bus.put(path, others).items() >= others.items()
        assert bus.patch(path, {field: None}).items() >= (others | {field: defaults[field]}).items()
    assert bus.put(path, {}).items() >= defaults.items()
    assert bus.patch(path, others) == bus.patch(path, {}) == bus.get(path)
    bus.delete(path, status=204)
    bus.get(path, status=404)


def test_null_clears_each_field_of_a_task(bus):
    bus.put("/queues/q")
    later = "2090-01-01T00:00:00Z"
    own = {"queue": "q", "priority": 4, "batchId": "b", "reference": "r", "notBefore": later, "dueAt": later}
    shared = {
        "branch": "n",
        "scoreAbove": 1,
        "workerBanList": ["x"],
        "summary": 1,
        "workPackage": 2,
        "expected": 3,
    }
    bus.task("t", **own, **shared)
    task = bus.patch("/tasks/t", {})
    assert task.items() >= own.items() and task["segments"][0].items() >= shared.items()
    task = bus.patch("/tasks/t", dict.fromkeys(own | shared))
    assert task.items() >= (dict.fromkeys(own) | {"queue": "default", "priority": 0}).items()
    assert (
        task["segments"][0].items()
        >= (dict.fromkeys(shared) | {"workerBanList": [], "status": "queued"}).items()
    )
    assert_problem(bus.http.patch("/tasks/t", json={"roles": None}), "invalid", "roles")


def test_the_default_queue_always_exists(bus):
    assert_problem(bus.http.delete("/queues/Default"), "wrong_status", "default")
    assert bus.get("/queues/default").items() >= QUEUE.items()


@pytest.mark.parametrize("limit", [1, 7, 23, 50])
def test_pages_give_each_item_once_in_order(bus, limit):
    ids = [f"{number:02}" for number in range(23)]
    bus.post("/bulk/workers", {"workers": [{"workerId": one, "roles": ["keyer"]} for one in ids]})
    for one in ids:
        bus.task(one, workPackage="package", preassignTo="00" if one < "09" else None)
    assert len(bus.get("/workers", limit=limit)["items"]) <= limit
    assert [worker["workerId"] for worker in bus.every("/workers", limit=limit)] == ids
    items = bus.every("/workers/00/worklist", limit=limit)
    assert [item["segmentId"] for item in items] == ids
    bus.next("05")
    busy = bus.every("/workers", limit=limit, busy=True)
    assert [worker["workerId"] for worker in busy] == ["05"]
    assert "package" not in str(items + busy)


def test_a_cursor_outlives_the_item_it_stands_on(bus):
    bus.worker("a")
    for task_id in "wxyz":
        bus.task(task_id)
    cursor = bus.get("/workers/a/worklist", limit=2)["nextCursor"]
    bus.delete("/tasks/x")
    assert [item["taskId"] for item in bus.get("/workers/a/worklist", cursor=cursor)["items"]] == ["y", "z"]


def test_the_three_public_keys(bus):
    prefix = f"{{{bus.workspace}}}:"

    def assert_shown(held):
        shown = bus.redis.hgetall(f"{prefix}WorkerHash:a")
        assert (shown[b"taskId"].decode(), shown[b"segmentId"].decode()) == ("t", held["segmentId"])
        assert datetime.fromisoformat(shown[b"assignedAt"].decode()) == datetime.fromisoformat(
            held["assignedAt"]
        )
        assert bus.redis.hmget(f"{prefix}TaskHash:{held['segmentId']}", "workerId", "workPackage") == [
            b"a",
            b"7",
        ]
        assert bus.redis.zrange(f"{prefix}BusyWorkers", 0, -1) == [b"a"]

    bus.worker("a", capacity=2)
    bus.task("t", workPackage=7, segments=[{}, {"clones": {"count": 1}}])
    older, newer = bus.next("a"), bus.next("a")
    assert_shown(newer)
    bus.complete(newer)
    assert_shown(older)
    bus.act(older, "release")
    assert not bus.redis.exists(f"{prefix}WorkerHash:a", f"{prefix}BusyWorkers")
    assert not any(
        bus.redis.hexists(f"{prefix}TaskHash:{held['segmentId']}", "workerId") for held in (older, newer)
    )
    bus.delete("/tasks/t")
    assert bus.redis.keys(f"{prefix}TaskHash:*") == []


def test_deleting_a_queue_cancels_thousands_of_tasks(bus):
    bus.put("/queues/q")
    bus.worker("a")
    for start in range(0, 3000, 1000):
        drafts = [{"taskId": start + number, "queue": "q", "roles": ["keyer"]} for number in range(1000)]
        bus.post("/bulk/tasks", {"tasks": drafts})
    held = bus.complete(bus.next("a"), next=True)["next"]
    bus.task("elsewhere")
    bus.delete("/queues/q", cancelTasks=True, status=204)
    bus.get("/queues/q", status=404)
    assert bus.get("/tasks/0")["status"] == "completed"
    assert {bus.get(f"/tasks/{number}")["status"] for number in range(1, 3000, 111)} == {"cancelled"}
    bus.complete(held, status=409)
    assert [item["taskId"] for item in bus.every("/workers/a/worklist")] == ["elsewhere"]
    assert bus.put("/queues/q")["counts"]["queued"] == 0


@pytest.mark.parametrize(("method", "body"), [("PATCH", {"active": False}), ("DELETE", None)])
def test_a_leaving_worker_gives_back_many_preassignments(bus, method, body):
    bus.worker("a")
    bus.worker("b")
    for start in (0, 1000):
        drafts = [
            {"taskId": start + number, "roles": ["keyer"], "preassignTo": "a"} for number in range(1000)
        ]
        bus.post("/bulk/tasks", {"tasks": drafts})
    bus.next("a")
    bus.call(method, "/workers/a", body)
    counts = bus.get("/queues/default")["counts"]
    assert (counts["queued"], counts["preassigned"], counts["assigned"]) == (2000, 0, 0)
    assert bus.next("b")["taskId"] == "0"

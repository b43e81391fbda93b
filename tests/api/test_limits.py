"""Each limit is met exactly, then passed by one."""

import pytest

from tests.support.problems import assert_problem

KIB, MIB = 1024, 1024 * 1024


def names(count):
    return [f"n{number}" for number in range(count)]


def json_text(size):
    return "x" * (size - len('""'))


def nested(depth):
    return [nested(depth - 1)] if depth else 0


TASK_LIMITS = [
    ("workPackage", json_text, 256 * KIB, "too_large"),
    ("expected", json_text, 256 * KIB, "too_large"),
    ("summary", json_text, 4 * KIB, "too_large"),
    ("workPackage", nested, 64, "invalid"),
    ("summary", nested, 64, "invalid"),
    ("roles", names, 32, "invalid"),
    ("workerBanList", names, 1000, "invalid"),
    ("segments", lambda count: [{}] * count, 1000, "invalid"),
    ("segments", lambda count: [{"clones": {"count": 9}}] * 99 + [{}] * (count - 990), 1000, "invalid"),
    ("clones", lambda count: {"count": count}, 50, "invalid"),
    ("priority", int, 1000, "invalid"),
    ("priority", lambda number: -number, 1000, "invalid"),
    ("taskId", lambda length: "é" * length, 128, "invalid"),
    ("batchId", lambda length: "🙂" * length, 128, "invalid"),
    ("branch", lambda length: "b" * length, 128, "invalid"),
]


@pytest.mark.parametrize(("field", "make", "edge", "code"), TASK_LIMITS)
def test_task_limits(bus, field, make, edge, code):
    assert_problem(bus.http.post("/tasks", json={"roles": ["a"], field: make(edge + 1)}), code, field)
    bus.post("/tasks", {"roles": ["a"], field: make(edge)}, status=201)


@pytest.mark.parametrize(
    ("path", "field", "allowed", "refused"),
    [
        ("/workers/a", "roles", names(256), names(257)),
        ("/workers/a", "taskIdentifiers", names(256), names(257)),
        ("/workers/a", "branches", names(256), names(257)),
        ("/workers/a", "capacity", 100, 101),
        ("/workers/a", "capacity", 1, 0),
        ("/queues/q", "priority", 1000, 1001),
        ("/queues/q", "priority", -1000, -1001),
        ("/queues/q", "leaseSeconds", 1, 0),
        ("/queues/q", "maxAttempts", 1, 0),
    ],
)
def test_worker_and_queue_limits(bus, path, field, allowed, refused):
    assert bus.put(path, {field: allowed})[field] == allowed
    for method in ("PUT", "PATCH"):
        assert_problem(bus.http.request(method, path, json={field: refused}), "invalid", field)


@pytest.mark.parametrize(
    ("make", "edge", "code"), [(json_text, 256 * KIB, "too_large"), (nested, 64, "invalid")]
)
def test_a_result_past_a_limit_leaves_the_hold(bus, make, edge, code):
    bus.worker("a")
    bus.task("t")
    held = bus.next("a")
    response = bus.http.post(f"/assignments/{held['assignmentId']}/complete", json={"result": make(edge + 1)})
    assert_problem(response, code, "result")
    bus.complete(held, make(edge))
    assert bus.segment("t")["result"] == make(edge)


def test_limits_hold_for_what_is_added_later(bus):
    bus.task("t", clones={"count": 49}, workerBanList=names(999))
    bus.post("/segments/t/clones", {"count": 1})
    assert_problem(bus.http.post("/segments/t/clones", json={"count": 1}), "invalid", "50")
    bus.patch("/segments/t", {"ban": ["last"]})
    assert_problem(bus.http.patch("/segments/t", json={"ban": ["extra"]}), "invalid", "workerBanList")
    assert len(bus.segment("t")["workerBanList"]) == 1000

    bus.task("wide", segments=[{}] * 999)
    bus.post("/segments/wide~1/clones", {"count": 1})
    assert_problem(bus.http.post("/segments/wide~2/clones", json={"count": 1}), "invalid", "segments")


@pytest.mark.parametrize("is_chunked", [False, True])
def test_request_size(bus, is_chunked):
    def send(size):
        body = b'{"roles": ["a"]}'.ljust(size)
        return bus.http.post("/tasks", content=iter([body]) if is_chunked else body)

    assert send(16 * MIB).status_code == 201
    assert_problem(send(16 * MIB + 1), "too_large", "16 MiB")


def test_bulk_size(bus):
    assert_problem(
        bus.http.post("/bulk/tasks", json={"tasks": [{"roles": ["a"]}] * 1001}), "invalid", "tasks"
    )
    assert len(bus.post("/bulk/tasks", {"tasks": [{"roles": ["a"]}] * 1000})["results"]) == 1000
    assert bus.get("/queues/default")["counts"]["queued"] == 1000


def test_queue_count_and_page_size(bus):
    for name in names(999):
        bus.put(f"/queues/{name}")
    assert_problem(bus.http.put("/queues/extra"), "invalid", "queues")
    assert bus.put("/queues/n0", {"paused": True})["paused"]
    assert len(bus.get("/queues")["items"]) == 50
    assert len(bus.every("/queues", limit=1000)) == 1000
    for limit in (0, 1001):
        assert_problem(bus.http.get("/queues", params={"limit": limit}), "invalid", "limit")


def test_limits_on_products(bus):
    def refused(named, segments):
        assert_problem(bus.http.post("/tasks", json={"roles": ["a"], "segments": segments}), "invalid", named)

    banning = [{"workerBanList": names(1000)}] * 5
    refused("workerBanList", [*banning, {"workerBanList": ["extra"]}])
    bus.task("bans", segments=banning)

    routed = [{"roles": [f"own{number}", *names(21)]} for number in range(100)]
    refused("roles", [*routed, {"roles": ["extra"]}])
    bus.task("roles", segments=routed)

    pairs = [{"workerBanList": names(1000), "scoreAbove": number} for number in range(2)]
    refused("banned workers", [*pairs, {"workerBanList": names(198)}])
    bus.task("pairs", segments=[*pairs, {"workerBanList": names(197)}])


def test_the_json_of_one_task(bus):
    full = [{"workPackage": "x" * (256 * 1024 - 2)}] * 16
    refusal = bus.http.post("/tasks", json={"roles": ["a"], "segments": [*full, {"summary": 1}]})
    assert_problem(refusal, "too_large", "4 MiB")
    assert len(bus.task("full", segments=full)["segments"]) == 16


def test_a_long_ban_list_is_not_repeated_for_each_clone(bus):
    bans = [name.ljust(128, "x") for name in names(1000)]
    bus.task("small", workerBanList=bans, clones={"count": 1})
    assert [each["workerBanList"] for each in bus.get("/tasks/small")["segments"]] == [bans, bans]

    bus.task("large", workerBanList=bans, clones={"count": 50}, segments=[{}] * 5)
    reply = bus.http.get("/tasks/large")
    assert len(reply.content) < 4 * MIB
    assert reply.json()["payloadsOmitted"]
    for each in reply.json()["segments"]:
        assert each.get("workerBanList") == (None if each["cloneOf"] else bans)
    assert bus.segment("large~1~c50")["workerBanList"] == bans


def test_open_routings(bus):
    for start in range(0, 10_000, 1000):
        bus.task(start, segments=[{"scoreAbove": start + number} for number in range(1000)])
    assert_problem(bus.http.post("/tasks", json={"roles": ["extra"]}), "invalid", "10000")
    assert bus.task("known", scoreAbove=0)["status"] == "queued"


def test_key_count(bus):
    for _ in range(999):
        bus.post("/keys", {"scope": "producer"})
    assert_problem(bus.http.post("/keys", json={"scope": "producer"}), "invalid", "keys")
    assert len({key["keyId"] for key in bus.every("/keys", limit=300)}) == 1000

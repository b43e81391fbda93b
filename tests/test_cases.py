"""Faults that users of similar products have met, each with its right outcome."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from threading import Barrier

import httpx

from devtools.service import running_service
from tests.support.bus import Bus, Caller, eventually, fresh_workspace


def hire(bus, worker_ids, **profile):
    bus.post(
        "/bulk/workers", {"workers": [{"workerId": one, "roles": ["keyer"]} | profile for one in worker_ids]}
    )


def events(bus, task_id, kind):
    return [event for event in bus.every(f"/tasks/{task_id}/history") if event["type"] == kind]


def results(bus, task_id):
    return {segment["workerId"]: segment["result"] for segment in bus.get(f"/tasks/{task_id}")["segments"]}


def test_an_old_tab_cannot_complete_work_that_was_given_to_another(bus):
    hire(bus, "ab")
    bus.task("t")
    old = bus.next("a")
    bus.post("/segments/t/preassign", {"workerId": "b"})
    assert bus.complete(old, {"total": 7}, status=409)["code"] == "assignment_ended"
    assert bus.segment("t").items() >= {"status": "preassigned", "workerId": "b", "result": None}.items()
    (kept,) = events(bus, "t", "segment.result_refused")
    assert (kept["workerId"], kept["data"]["result"]) == ("a", {"total": 7})


def test_fifty_workers_race_through_two_services_for_ten_tasks(folder):
    ledger = f"sqlite:///{folder}/one/ledger.sqlite"
    with (
        running_service(folder / "one") as one,
        running_service(folder / "two", redis_url=one.redis_url, database_url=ledger) as two,
        fresh_workspace(one) as bus,
    ):
        hire(bus, range(50))
        for number in range(10):
            bus.task(f"t{number}")
        start = Barrier(50)

        def ask(number):
            with Caller((one, two)[number % 2].url, bus.key).http as http:
                start.wait()
                if number % 4 < 2:
                    return http.post(f"/workers/{number}/next")
                return http.post(f"/workers/{number}/claim", json={"segmentId": f"t{number % 10}"})

        with ThreadPoolExecutor(50) as threads:
            responses = list(threads.map(ask, range(50)))
        assert {response.status_code for response in responses} <= {200, 204, 409}
        held = [response.json() for response in responses if response.status_code == 200]
        assert sorted(hold["taskId"] for hold in held) == [f"t{number}" for number in range(10)]
        assert all(bus.segment(hold["segmentId"])["workerId"] == hold["workerId"] for hold in held)
        assert bus.redis.zcard(bus.redis_key("busyWorkers")) == 10


def test_three_answers_count_when_four_people_submit(bus):
    hire(bus, "abcd")
    bus.task("t", clones={"count": 2})
    slow, *others = [bus.next(worker_id) for worker_id in "abc"]
    bus.run_out(slow["segmentId"])
    others.append(bus.next("d"))
    bus.complete(slow, "same", status=409)
    for held in others:
        bus.complete(held, "same")
    assert results(bus, "t") == dict.fromkeys("bcd", "same")
    assert [event["workerId"] for event in events(bus, "t", "segment.completed")] == list("bcd")
    assert bus.segment("t")["agreement"] == {"$": {"agreed": True, "votes": 3, "of": 3}}
    assert [worker["sampleSize"] for worker in bus.every("/workers")] == [0, 1, 1, 1]


def test_explain_tells_apart_why_a_worker_gets_nothing(bus):
    hire(bus, "ab")
    assert bus.get("/workers/a/explain")["reasons"] == ["empty"]
    causes = {
        "held_by_others": {},
        "role": {"roles": ["senior"]},
        "banned": {"workerBanList": ["a"]},
        "score": {"scoreAbove": 50},
    }
    for reason, fields in causes.items():
        bus.task("t", **fields)
        if not fields:
            bus.next("b")
        assert (bus.next("a"), bus.get("/workers/a/explain")["reasons"]) == (None, [reason])
        bus.delete("/tasks/t")


def test_work_that_nobody_may_take_is_listed_as_unassignable(bus):
    hire(bus, "ab")
    bus.task("tie", clones={"count": 1, "tieBreakers": 1})
    for worker_id in "ab":
        bus.complete(bus.next(worker_id), worker_id)
    bus.task("typo", roles=["keyre"])
    bus.task("shunned", workerBanList=["a", "b"])
    bus.task("fine")
    listed = {item["segmentId"]: item["reason"] for item in bus.every("/unassignable")}
    assert listed == {"tie~c2": "clone_family", "typo": "role", "shunned": "banned"}


def test_a_skipped_family_goes_to_a_third_person_and_never_back(bus):
    hire(bus, "abc")
    bus.task("t", clones={"count": 1})
    skipped, other = bus.next("a"), bus.next("b")
    bus.act(skipped, "release", {"ban": True})
    assert bus.next("c")["segmentId"] == skipped["segmentId"]
    bus.act(other, "release")
    bus.post("/segments/t/clones", {"count": 1})
    assert bus.next("a") is None and bus.every("/workers/a/worklist") == []
    assert bus.claim("a", other["segmentId"], status=409)["reasons"] == ["banned"]


def test_a_check_of_finished_work_goes_to_a_senior_who_is_not_its_author(bus):
    hire(bus, ["author", "senior"], roles=["keyer", "senior"])
    hire(bus, ["junior"])
    bus.task("t")
    bus.complete(bus.next("author"), 1)
    assert bus.post("/segments/t/clones", {"count": 1, "roles": ["senior"]})["status"] == "in_progress"
    assert bus.next("author") is None and bus.next("junior") is None
    assert bus.complete(bus.next("senior"), 2)["segmentId"] == "t~c1"
    assert bus.get("/tasks/t")["status"] == "disputed"


def test_work_that_waited_goes_before_work_that_just_arrived(bus):
    hire(bus, "a")
    bus.task("first")
    held = bus.next("a")
    bus.task("x")
    with ThreadPoolExecutor(2) as threads:
        arrival = threads.submit(bus.task, "y")
        given = threads.submit(bus.complete, held, next=True).result()["next"]
    assert (given["taskId"], arrival.result()["status"]) == ("x", "queued")


def test_list_push_claim_and_explain_agree(bus):
    bus.worker("a", branches=["north"], score=50, capacity=100)
    routings = list(product(["keyer", "*", "other"], [None, "north", "south"], [None, 49, 50], [[], ["a"]]))
    for number, (role, branch, score, bans) in enumerate(routings):
        bus.task(number, roles=[role], branch=branch, scoreAbove=score, workerBanList=bans)
    ids = [str(number) for number in range(len(routings))]
    listed = [item["segmentId"] for item in bus.every("/workers/a/worklist")]
    assert len(listed) == 8
    assert [one for one in ids if bus.get("/workers/a/explain", segmentId=one)["eligible"]] == listed
    pushed = list(iter(lambda: bus.next("a"), None))
    assert [held["segmentId"] for held in pushed] == listed
    for held in pushed:
        bus.act(held, "release")
    assert [
        one for one in ids if bus.http.post("/workers/a/claim", json={"segmentId": one}).is_success
    ] == listed


def test_one_bad_entry_spoils_no_other(bus):
    drafts = [{"taskId": number, "roles": ["keyer"]} for number in range(100)]
    drafts[37]["priority"] = "high"
    outcomes = bus.post("/bulk/tasks", {"tasks": drafts})["results"]
    assert [outcome["taskId"] for outcome in outcomes] == [str(number) for number in range(100)]
    (bad,) = (outcome for outcome in outcomes if outcome["httpStatus"] != 201)
    assert (bad["taskId"], bad["httpStatus"]) == ("37", 422)
    assert "tasks[37]" in bad["error"]["detail"] and "priority" in bad["error"]["detail"]
    assert bus.get("/queues/default")["counts"]["queued"] == 99


def test_push_asks_no_more_of_redis_behind_a_backlog(folder):
    """Counts commands, which a busy machine cannot change. bench/ measures the time, behind a million."""
    with running_service(folder) as service, fresh_workspace(service, with_duties=False) as bus:
        bus.redis.delete("taskbus:workspaces")
        bus.worker("a", branches=["north"], score=0)

        def commands_for_push(task_id):
            bus.task(task_id)
            before = bus.redis.info("stats")["total_commands_processed"]
            held = bus.next("a")
            used = bus.redis.info("stats")["total_commands_processed"] - before
            assert bus.complete(held)["segmentId"] == task_id
            return used

        alone = min(commands_for_push(f"alone-{number}") for number in range(3))
        for unsuitable in ({"roles": ["other"]}, {"branch": "south"}, {"workerBanList": ["a"]}):
            bus.post("/bulk/tasks", {"tasks": [{"roles": ["keyer"]} | unsuitable] * 1000})
        bus.post("/bulk/tasks", {"tasks": [{"roles": ["keyer"], "scoreAbove": n} for n in range(1000)]})
        # The index may take a few more; a scan would take thousands.
        assert min(commands_for_push(f"behind-{number}") for number in range(3)) < alone + 50


def test_a_kill_in_the_middle_of_assigning_leaves_each_task_queued_or_held(folder):
    ids, worker_ids, acknowledged = [f"t{number}" for number in range(600)], "abcdef", []

    def take_until_killed(caller, worker_id):
        with suppress(httpx.TransportError):
            while (response := caller.http.post(f"/workers/{worker_id}/next")).status_code == 200:
                acknowledged.append(response.json())

    with running_service(folder) as service, ThreadPoolExecutor(len(worker_ids)) as threads:
        admin = Caller(service.url, service.key)
        hire(admin, [*worker_ids, "idle"], capacity=100)
        admin.post("/bulk/tasks", {"tasks": [{"taskId": one, "roles": ["keyer"]} for one in ids]})
        for worker_id in worker_ids:
            threads.submit(take_until_killed, Caller(service.url, service.key), worker_id)
        try:
            eventually(lambda: len(acknowledged) >= 30)
        finally:
            service.process.kill()

    with running_service(folder) as service:
        bus = Bus(service, "default", service.key)
        holds = [held for worker in bus.every("/workers") for held in worker["assignments"]]
        queued = [item["taskId"] for item in bus.every("/workers/idle/worklist", limit=1000)]
        assert queued and sorted(queued + [held["taskId"] for held in holds]) == sorted(ids)
        assert {held["assignmentId"] for held in acknowledged} <= {held["assignmentId"] for held in holds}
        holders = {held["taskId"]: held["workerId"].encode() for held in holds}
        for task_id in ids:
            assert bus.redis.hget(f"{{default}}:TaskHash:{task_id}", "workerId") == holders.get(task_id)
        assert set(bus.redis.zrange("{default}:BusyWorkers", 0, -1)) == set(holders.values())
        for task_id in (holds[-1]["taskId"], queued[0]):
            assert len(events(bus, task_id, "segment.assigned")) == (task_id in holders)


def test_a_laptop_that_wakes_gets_the_same_assignment(bus):
    hire(bus, "a")
    bus.task("x")
    bus.task("y")
    first, again = bus.next("a"), bus.next("a")
    assert (again["assignmentId"], first["resumed"], again["resumed"]) == (first["assignmentId"], False, True)
    assert bus.segment("y")["status"] == "queued"


def test_submitting_twice_on_double_entry_counts_once(bus):
    hire(bus, "ab")
    bus.task("t", clones={"count": 1})
    held = bus.next("a")
    for _ in range(2):
        assert bus.complete(held, "same", next=True)["next"] is None
    assert bus.get("/tasks/t")["status"] == "in_progress"
    bus.complete(bus.next("b"), "same")
    assert results(bus, "t") == {"a": "same", "b": "same"}
    assert bus.segment("t")["agreement"]["$"]["of"] == 2
    assert [event["workerId"] for event in events(bus, "t", "segment.completed")] == ["a", "b"]


def test_the_second_keyer_never_sees_the_first_answer(bus):
    hire(bus, "ab")
    bus.task(
        "t", clones={"count": 1}, expected="hidden gold", workerBanList=["hidden ban"], workPackage="scan"
    )
    bus.complete(bus.next("a"), "hidden answer")
    second, seen = bus.as_worker("b"), []
    second.http.event_hooks["response"] = [lambda response: seen.append(response.read().decode())]
    second.every("/workers/b/worklist")
    held = second.claim("b", "t~c1")
    second.act(held, "heartbeat")
    for path in (
        "/workers/b",
        "/workers/b/explain?segmentId=t~c1",
        "/tasks/t",
        "/tasks/t/history",
        "/segments/t~c1",
    ):
        second.http.get(path)
    second.complete(held, "other", next=True)
    assert "scan" in "".join(seen) and "hidden" not in "".join(seen)

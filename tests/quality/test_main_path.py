def answer(bus, worker_id, result):
    bus.worker(worker_id)
    return bus.complete(bus.next(worker_id), result)


def test_a_tie_breaker_settles_each_field(bus):
    bus.task("t", clones={"count": 1, "tieBreakers": 1})
    answer(bus, "a", {"total": 10, "name": "Sur"})
    answer(bus, "b", {"total": 10.0, "name": "Norte"})
    assert bus.get("/tasks/t")["status"] == "in_progress"

    answer(bus, "c", {"total": 11, "name": " Norte "})

    original = bus.segment("t")
    assert (original["decision"], original["finalResult"]) == ("agreed", {"total": 10, "name": "Norte"})
    assert original["agreement"]["total"] == {"agreed": True, "votes": 2, "of": 3}
    assert [bus.get(f"/workers/{worker}")["accuracy"] for worker in "abc"] == [45.5, 54.5, 45.5]
    assert bus.every("/tasks/t/history")[-1]["type"] == "task.completed"
    assert bus.segment("t") == original


def test_a_dispute_lasts_until_it_is_resolved(bus):
    bus.put("/queues/default", {"resultSchema": {"properties": {"total": {"type": "number"}}}})
    bus.task("t", clones={"count": 1})
    answer(bus, "a", {"total": 1})
    bus.worker("b")
    held = bus.next("b")
    assert "`result.total`" in bus.complete(held, {"total": "two"}, status=422)["detail"]
    bus.complete(held, {"total": 2})
    assert [task["taskId"] for task in bus.get("/tasks?status=disputed")["items"]] == ["t"]

    assert bus.post("/segments/t/resolve", {"result": {"total": 2}})["finalResult"] == {"total": 2}
    assert bus.get("/tasks/t")["status"] == "completed"


def test_every_second_push_is_a_check_that_looks_like_work(bus):
    bus.put("/queues/default", {"checkEvery": 2})
    bus.put("/checks/t9", {"workPackage": 9, "expected": {"x": 9}})
    bus.worker("w")
    for number in range(3):
        bus.task(f"t{number}", workPackage=number)

    held, seen = bus.next("w"), []
    while held:
        seen.append((held["taskId"], held["workPackage"]))
        held = bus.complete(held, {"x": 9}, next=True)["next"]

    assert seen == [("t0", 0), ("t9", 9), ("t1", 1), ("t2", 2)]
    assert bus.get("/workers/w")["sampleSize"] == 1
    assert len(bus.every("/tasks")) == bus.get("/queues/default")["counts"]["completed"] == 3

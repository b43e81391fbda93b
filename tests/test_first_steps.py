def test_a_task_goes_from_creation_to_its_result(bus):
    bus.worker("w1")
    bus.task("first", workPackage={"scan": 1}, summary="One")
    bus.task("second")

    held = bus.next("w1")
    assert (held["segmentId"], held["workPackage"], held["resumed"]) == ("first", {"scan": 1}, False)
    assert bus.redis.hget(f"{{{bus.workspace}}}:TaskHash:first", "workerId") == b"w1"

    done = bus.complete(held, {"total": 5}, next=True)
    assert done["next"]["segmentId"] == "second"
    task = bus.get("/tasks/first")
    assert (task["status"], task["segments"][0]["finalResult"]) == ("completed", {"total": 5})


def test_a_worker_pulls_one_copy_of_a_cloned_segment(bus):
    bus.worker("w1", branches=["North"], score=90)
    bus.task("t", branch="north ", summary="S", segments=[{"clones": {"count": 1, "scoreAbove": 80}}, {}])

    assert [item["segmentId"] for item in bus.every("/workers/w1/worklist", limit=1)] == ["t~1~c1", "t~2"]
    held = bus.claim("w1", "t~1")
    assert (held["taskId"], held["summary"]) == ("t", "S")
    assert bus.get("/workers/w1/explain", segmentId="t~1~c1") == {
        "eligible": False,
        "reasons": ["clone_family"],
    }


def test_work_handed_in_after_its_lease_still_counts(bus):
    bus.worker("w1")
    bus.task("t")
    held = bus.next("w1")
    bus.run_out("t")
    assert bus.segment("t")["attempts"] == 1

    assert bus.complete(held, "late", next=True) == {"segmentId": "t", "status": "completed", "next": None}
    assert bus.get("/queues/default")["counts"]["completed"] == 1

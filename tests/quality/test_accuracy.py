"""Known answers, the accuracy that follows from them, and routing by it."""

import pytest

from tests.quality.tools import answer, examine, kinds, measure, waiting
from tests.support.bus import eventually


def test_every_answer_to_a_known_segment_is_graded_at_once_and_once(bus):
    bus.task("t", clones={"count": 2}, expected={"total": 5})
    held = answer(bus, "a", {"total": 5.0, "note": "free"})
    bus.complete(held, {"total": 5, "note": "free"})
    assert (measure(bus, "a"), bus.segment(held["segmentId"])["correct"]) == ((54.5, 1), True)
    for name in "bc":
        answer(bus, name, {"total": 6})
    # The known answer outranks the majority.
    assert bus.segment("t")["finalResult"] == {"total": 6}
    assert [measure(bus, name) for name in "abc"] == [(54.5, 1), (45.5, 1), (45.5, 1)]
    assert kinds(bus, "t").count("segment.graded") == 3


@pytest.mark.parametrize("expected", [False, 0, "", [], {}])
def test_an_empty_known_answer_is_still_one(bus, expected):
    bus.task("t", expected=expected, segments=[{}, {}, {"expected": None}])
    for result in (expected, None, None):
        answer(bus, "a", result)
    assert [segment["correct"] for segment in bus.get("/tasks/t")["segments"]] == [True, False, None]


def test_a_corrected_known_answer_changes_the_mark(bus):
    bus.task("t")
    answer(bus, "a", 1)
    for expected, measured in ((2, (45.5, 1)), (1, (54.5, 1))):
        bus.patch("/tasks/t", {"expected": expected})
        eventually(lambda measured=measured: measure(bus, "a") == measured)


@pytest.mark.parametrize(("right", "wrong", "accuracy"), [(3, 0, 61.5), (0, 3, 38.5), (36, 4, 82)])
def test_accuracy_is_smoothed(bus, right, wrong, accuracy):
    bus.worker("a")
    examine(bus, "a", right, wrong)
    assert measure(bus, "a") == (accuracy, right + wrong)


def test_accuracy_outlives_a_new_profile_and_grading_keeps_tokens(bus):
    bus.worker("a")
    token = bus.as_worker("a")
    examine(bus, "a", right=1)
    assert bus.worker("a", score=3).items() >= {"score": 3, "accuracy": 54.5, "sampleSize": 1}.items()
    assert measure(token, "a") == (None, None)
    bus.patch("/workers/a", {"accuracy": 100}, status=422)


def test_a_reset_forgets_earlier_answers_even_when_they_are_marked_again(bus):
    bus.task("t", clones={"count": 1})
    for name in "ab":
        answer(bus, name, "old")
    assert bus.post("/workers/a/reset-accuracy").items() >= {"accuracy": None, "sampleSize": 0}.items()
    examine(bus, "a", right=1)
    bus.post("/segments/t/clones", {"count": 3})
    for name in "cde":
        answer(bus, name, "new")
    assert (measure(bus, "a"), measure(bus, "b")) == ((54.5, 1), (45.5, 1))
    bus.as_worker("b").post("/workers/b/reset-accuracy", status=403)
    bus.post("/workers/nobody/reset-accuracy", status=404)


def test_the_setting_chooses_the_score_that_routes(books):
    bus = books.bus

    def eligible():
        return [name for name in "ab" if bus.get(f"/workers/{name}/explain", segmentId="hard")["eligible"]]

    bus.worker("a", score=99)
    bus.worker("b", score=1)
    examine(bus, "b", right=3)
    bus.task("hard", scoreAbove=60)
    assert (bus.get("/settings"), eligible()) == ({"scoreSource": "profile"}, ["a"])
    bus.put("/settings", {"scoreSource": "measured"})
    assert (bus.get("/settings"), eligible()) == ({"scoreSource": "measured"}, ["b"])
    assert bus.get("/workers/b")["score"] == 1
    examine(bus, "b", wrong=1)
    assert (eligible(), [item["reason"] for item in bus.every("/unassignable")]) == ([], ["score"])
    bus.put("/settings", {})
    assert eligible() == ["a"]
    bus.as_scope("supervisor").put("/settings", {}, status=403)
    bus.put("/settings", {"scoreSource": "vote"}, status=422)


def test_the_setting_reaches_every_worker(books):
    bus = books.bus
    bus.post(
        "/bulk/workers", {"workers": [{"workerId": n, "roles": ["keyer"], "score": 9} for n in range(700)]}
    )
    bus.task("hard", scoreAbove=1)
    bus.put("/settings", {"scoreSource": "measured"})
    bus.worker("hired later", score=9)
    assert [item["reason"] for item in bus.every("/unassignable")] == ["score"]


def test_a_waiter_is_woken_by_the_setting(bus):
    bus.worker("a")
    examine(bus, "a", right=1)
    bus.task("hard", scoreAbove=50)
    with waiting(bus, "a") as request:
        bus.put("/settings", {"scoreSource": "measured"})
        assert request.result()["taskId"] == "hard"


def test_a_waiter_is_woken_when_a_colleague_confirms_their_answer(bus):
    bus.put("/settings", {"scoreSource": "measured"})
    bus.task("t", clones={"count": 1})
    answer(bus, "a", 1)
    bus.task("hard", scoreAbove=50)
    with waiting(bus, "a") as request:
        answer(bus, "b", 1)
        assert request.result()["taskId"] == "hard"


def guard(bus, right, wrong):
    bus.put("/queues/strict", {"minAccuracy": 90})
    bus.worker("a")
    examine(bus, "a", right, wrong)
    bus.task("t", queue="strict")


@pytest.mark.parametrize(("right", "wrong", "may"), [(0, 9, True), (9, 1, True), (8, 2, False)])
def test_the_floor_needs_ten_answers_and_spares_a_good_newcomer(bus, right, wrong, may):
    guard(bus, right, wrong)
    assert (bus.next("a") is not None) == may


def test_the_floor_is_explained_and_a_preassignment_overrides_it(books):
    bus = books.bus
    guard(bus, 8, 2)
    assert bus.every("/workers/a/worklist") == []
    assert bus.claim("a", "t", status=409)["reasons"] == ["accuracy"]
    for query in ({}, {"segmentId": "t"}):
        assert bus.get("/workers/a/explain", **query)["reasons"] == ["accuracy"]
    assert [(item["taskId"], item["reason"]) for item in bus.every("/unassignable")] == [("t", "accuracy")]
    bus.task("elsewhere")
    assert answer(bus, "a", 1)["taskId"] == "elsewhere"
    bus.post("/segments/t/preassign", {"workerId": "a"})
    assert bus.next("a")["taskId"] == "t"


LIFTS = {
    "reset": lambda bus: bus.post("/workers/a/reset-accuracy"),
    "lower floor": lambda bus: bus.patch("/queues/strict", {"minAccuracy": 80}),
    "no floor": lambda bus: bus.patch("/queues/strict", {"minAccuracy": None}),
}


@pytest.mark.parametrize("lift", LIFTS)
def test_a_waiter_gets_work_once_the_floor_lets_them(bus, lift):
    guard(bus, 8, 2)
    with waiting(bus, "a") as request:
        bus.task("passed over", queue="strict")
        LIFTS[lift](bus)
        assert request.result()["taskId"] == "t"

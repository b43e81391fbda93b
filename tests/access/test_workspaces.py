import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskbus.cli.main import main
from tests.access.tools import ids, new_workspace, token_of
from tests.support.bus import Caller, eventually
from tests.support.problems import assert_problem


@pytest.mark.parametrize("name", ["", "Upper", "a_b", "{a}", "-a", "a\n", "x" * 64])
def test_a_bad_name_is_refused(operator, name):
    assert_problem(operator.http.post("/workspaces", json={"name": name}), "invalid", "name")


def test_of_those_who_create_one_name_at_once_one_gets_it(operator):
    with ThreadPoolExecutor() as pool:
        answers = list(
            pool.map(lambda _: operator.http.post("/workspaces", json={"name": "raced"}), range(6))
        )
    assert sorted(answer.status_code for answer in answers) == [201, *[409] * 5]
    operator.post("/workspaces", {"name": "default"}, status=409)


def test_a_lost_key_is_replaced_and_a_repeat_does_not_bring_it_back(operator):
    def post(path, key, **body):
        return operator.http.post(path, json=body, headers={"Idempotency-Key": key}).json()

    first = post("/workspaces", "create", name="lost")
    assert post("/workspaces", "create", name="lost") == first
    assert post("/workspaces", "create", name="other")["code"] == "invalid"
    other = Caller(operator.url, first["key"]).post("/keys", {"scope": "supervisor"})
    second, third = (post("/workspaces/lost/admin-key", key) for key in ("a", "b"))
    assert post("/workspaces/lost/admin-key", "a") == second
    for key, status in ((first, 401), (second, 401), (third, 200), (other, 200)):
        Caller(operator.url, key["key"]).get("/queues", status=status)
    operator.post("/workspaces/unknown/admin-key", status=404)
    assert_problem(operator.http.post("/workspaces/default/admin-key"), "wrong_status", "TASKBUS_ADMIN_KEY")


def test_settings_that_name_no_workspace_are_shown(operator):
    listed = {each["name"]: each for each in operator.every("/workspaces", limit=2)}
    assert listed["default"]["exists"]
    assert listed["missing"] == {
        "name": "missing",
        "exists": False,
        "usedBy": ["sink stray", f"oidc {operator.issuer.url}"],
    }
    assert "profiles" in listed["staffed"]["usedBy"]
    assert "'missing' does not exist" in operator.service.log_file.read_text()


def test_the_same_ids_in_two_workspaces_share_nothing(operator):
    sites = {name: new_workspace(operator, name) for name in ("sunk", "afloat")}
    held, tokens = {}, {}
    for name, bus in sites.items():
        bus.put("/queues/q")
        bus.put(f"/queues/{name}")
        bus.put("/checks/c", {"queue": "q", "expected": name})
        bus.worker("ana", name=name)
        tokens[name] = token_of(bus, "ana")
        for task_id in ("t", f"{name}-task"):
            task = {"taskId": task_id, "roles": ["*"], "queue": "q", "batchId": "b", "workPackage": name}
            assert bus.http.post("/tasks", json=task, headers={"Idempotency-Key": task_id}).status_code == 201
        held[name] = tokens[name].http.post("/workers/ana/next", headers={"Idempotency-Key": "k"}).json()
        assert held[name]["workPackage"] == name

    for name, other in (("sunk", "afloat"), ("afloat", "sunk")):
        sites[name].complete(held[other], status=404)
        tokens[name].complete(held[other], status=404)
        tokens[name].complete(held[name], name)
        Caller(operator.url, sites[name].key.replace(name, other)).get("/queues", status=401)

    for name, other in (("sunk", "afloat"), ("afloat", "sunk")):
        bus = sites[name]
        assert name in (metrics := bus.http.get(f"{bus.url}/metrics").text) and other not in metrics
        for path in (
            "tasks",
            "tasks/t",
            "tasks/t/history",
            "workers",
            "queues",
            "checks/c",
            "events",
            "stats",
            "export",
        ):
            text = bus.http.get(f"/{path}").text
            assert name in text and other not in text, path
        assert bus.get("/batches/b")["total"] == 2
        for path in ("/tasks", "/events"):
            cursor = sites[other].get(path, limit=1)["nextCursor"]
            assert other not in bus.http.get(path, params={"cursor": cursor}).text

    assert sites["afloat"].every("/sinks") == []
    sent = set(ids(sites["sunk"].every("/events"), "eventId"))
    eventually(lambda: len(operator.receiver.accepted()) >= len(sent))
    assert {each.event["eventId"] for each in operator.receiver.accepted()} == sent
    sites["sunk"].delete("/workers/ana")
    assert tokens["afloat"].get("/workers/ana")["name"] == "afloat"


@pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")
def test_the_commands(operator, capsys, monkeypatch):
    def run(key, line, code=0):
        monkeypatch.setenv("TASKBUS_URL", operator.url)
        monkeypatch.setenv("TASKBUS_KEY", key)
        monkeypatch.setattr(sys, "argv", ["taskbus", *line.split()])
        with pytest.raises(SystemExit, match=str(code)):
            main()
        return capsys.readouterr().out.strip()

    first = run(operator.key, "workspaces create typed")
    assert ["typed", "yes"] in [line.split() for line in run(operator.key, "workspaces list").splitlines()]
    run(first, "workspaces list", code=4)
    second = run(operator.key, "workspaces replace-key typed")
    run(second, "keys create --scope producer --branch north --branch east --unbranched --queue q")
    assert "north, east, (none)  q" in run(second, "keys list")

from tests.support.bus import Bus, Caller


def limited(creator, scope="supervisor", **limits):
    return Caller(creator.url, creator.post("/keys", {"scope": scope, **limits})["key"])


def token_of(creator, worker_id):
    return Caller(creator.url, creator.post(f"/workers/{worker_id}/token")["token"])


def new_workspace(operator, name):
    return Bus(operator.service, name, operator.post("/workspaces", {"name": name}, status=201)["key"])


def ids(items, field="taskId"):
    return [item[field] for item in items]

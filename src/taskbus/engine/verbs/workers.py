from taskbus.engine.calls import Change, Verb
from taskbus.engine.replies import WorkerView
from taskbus.model.base import settled_fields
from taskbus.model.names import name_keys
from taskbus.model.workers import Profile, ProfilePatch

_MATCHED_AS = {"roles": "roleKeys", "taskIdentifiers": "identifierKeys", "branches": "branchKeys"}


def profile_change(profile: Profile | ProfilePatch) -> Change:
    fields = settled_fields(profile, Profile())
    fields.pop("workerId", None)
    matched = {keys: name_keys(fields[name], name) for name, keys in _MATCHED_AS.items() if name in fields}
    return Change.of((fields | matched).items())


class SaveWorker(Verb[tuple[WorkerView, str | None]]):
    file, answer = "save_worker", tuple[WorkerView, str | None]
    worker_id: str
    change: Change
    create: bool


class ReadWorker(Verb[WorkerView]):
    file, answer = "read_worker", WorkerView
    worker_id: str


class ListWorkers(Verb[tuple[list[WorkerView], str | None]]):
    file, answer = "list_workers", tuple[list[WorkerView], str | None]
    after: str | None
    limit: int
    busy: bool | None


class DeleteWorker(Verb[str | None]):
    file, answer = "delete_worker", str | None
    worker_id: str

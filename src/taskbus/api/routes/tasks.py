from taskbus.api.route import BY_BOTH, PRODUCERS, SUPERVISORS, Route
from taskbus.service import records, tasks

ONE = "/v1/tasks/{taskId}"

ROUTES = [
    Route(
        "POST",
        "/v1/tasks",
        tasks.create_task,
        PRODUCERS,
        "Create a task",
        "Sending a known `taskId` again with the same content gives 200 and makes no new work.",
        ["duplicate", "not_eligible"],
        narrows=BY_BOTH,
    ),
    Route(
        "POST",
        "/v1/bulk/tasks",
        tasks.create_tasks,
        PRODUCERS,
        "Create up to 1,000 tasks",
        "They arrive in the order sent. Each has its own outcome, and a bad one stops no other.",
        narrows=BY_BOTH,
    ),
    Route(
        "GET",
        "/v1/tasks",
        records.list_tasks,
        PRODUCERS,
        "List tasks",
        "`From` is inclusive and `Before` is not.",
        narrows=BY_BOTH,
    ),
    Route(
        "GET",
        "/v1/batches/{batchId}",
        records.get_batch,
        PRODUCERS,
        "Count a batch's tasks by status",
        narrows=BY_BOTH,
    ),
    Route(
        "GET",
        f"{ONE}/history",
        records.get_history,
        PRODUCERS,
        "List a task's events",
        "They stay after it is deleted.",
        narrows=BY_BOTH,
    ),
    Route("GET", ONE, tasks.get_task, PRODUCERS, "Read a task and its segments", narrows=BY_BOTH),
    Route(
        "PATCH",
        ONE,
        tasks.patch_task,
        SUPERVISORS,
        "Edit a task",
        "The task keeps its arrival. `workPackage` cannot change while a segment is held or completed.",
        ["wrong_status"],
        narrows=BY_BOTH,
    ),
    Route("DELETE", ONE, tasks.delete_task, SUPERVISORS, "Delete a task and free its id", narrows=BY_BOTH),
    Route(
        "POST",
        f"{ONE}/cancel",
        tasks.cancel_task,
        PRODUCERS,
        "Cancel a task's unfinished segments",
        narrows=BY_BOTH,
    ),
]

from taskbus.api.route import PRODUCERS, SUPERVISORS, Route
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
    ),
    Route(
        "POST",
        "/v1/bulk/tasks",
        tasks.create_tasks,
        PRODUCERS,
        "Create up to 1,000 tasks",
        "They arrive in the order sent. Each has its own outcome, and a bad one stops no other.",
    ),
    Route(
        "GET",
        "/v1/tasks",
        records.list_tasks,
        PRODUCERS,
        "List tasks",
        "`From` is inclusive and `Before` is not.",
    ),
    Route("GET", "/v1/batches/{batchId}", records.get_batch, PRODUCERS, "Count a batch's tasks by status"),
    Route(
        "GET",
        f"{ONE}/history",
        records.get_history,
        PRODUCERS,
        "List a task's events",
        "They stay after it is deleted.",
    ),
    Route("GET", ONE, tasks.get_task, PRODUCERS, "Read a task and its segments"),
    Route(
        "PATCH",
        ONE,
        tasks.patch_task,
        SUPERVISORS,
        "Edit a task",
        "The task keeps its arrival. `workPackage` cannot change while a segment is held or completed.",
        ["wrong_status"],
    ),
    Route("DELETE", ONE, tasks.delete_task, SUPERVISORS, "Delete a task and free its id"),
    Route("POST", f"{ONE}/cancel", tasks.cancel_task, PRODUCERS, "Cancel a task's unfinished segments"),
]

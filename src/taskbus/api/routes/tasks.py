from taskbus.api.route import PRODUCERS, SUPERVISORS, Route
from taskbus.service import tasks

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

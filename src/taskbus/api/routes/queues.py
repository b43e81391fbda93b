from taskbus.api.route import SUPERVISORS, Route
from taskbus.service import queues

ONE = "/v1/queues/{queue}"

ROUTES = [
    Route("GET", "/v1/queues", queues.list_queues, SUPERVISORS, "List queues by name"),
    Route("PUT", ONE, queues.put_queue, SUPERVISORS, "Create or replace a queue", refusals=["wrong_status"]),
    Route("GET", ONE, queues.get_queue, SUPERVISORS, "Read a queue and its counts"),
    Route("PATCH", ONE, queues.patch_queue, SUPERVISORS, "Change a queue", refusals=["wrong_status"]),
    Route(
        "DELETE",
        ONE,
        queues.delete_queue,
        SUPERVISORS,
        "Delete a queue",
        "Refused while it has unfinished work, unless `cancelTasks` is true. `default` cannot be deleted.",
        ["queue_not_empty", "wrong_status"],
    ),
]

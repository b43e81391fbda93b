from taskbus.api.route import SUPERVISORS, Route
from taskbus.service import explanations, operations

ONE = "/v1/operations/{operationId}"

ROUTES = [
    Route(
        "GET",
        "/v1/unassignable",
        explanations.list_unassignable,
        SUPERVISORS,
        "List queued work that no active worker may take",
    ),
    Route(
        "POST",
        "/v1/operations",
        operations.start_operation,
        SUPERVISORS,
        "Cancel, move, reprioritise or retry a queue or batch",
        "A small one is done at once. A large one goes on in the background, also after a restart.",
    ),
    Route("GET", "/v1/operations", operations.list_operations, SUPERVISORS, "List the latest operations"),
    Route("GET", ONE, operations.get_operation, SUPERVISORS, "Read an operation's progress"),
    Route("POST", f"{ONE}/stop", operations.stop_operation, SUPERVISORS, "Stop an operation where it is"),
]

from typing import Any

_DRAFT = {"action": "reprioritize", "batchId": "march", "priority": 100}

EXAMPLES: dict[str, Any] = {
    "Unassignable": {
        "segmentId": "invoice-1001",
        "taskId": "invoice-1001",
        "queue": "default",
        "priority": 0,
        "branch": None,
        "dueAt": None,
        "summary": "Invoice 1001",
        "preassigned": False,
        "reason": "role",
        "roles": ["kyer"],
        "scoreAbove": None,
    },
    "OperationDraft": _DRAFT,
    "Operation": {
        "operationId": "5be1c0a4d2f79e38",
        **_DRAFT,
        "queue": None,
        "toQueue": None,
        "status": "running",
        "total": 40000,
        "examined": 12000,
        "changed": 12000,
        "startedAt": "2030-03-04T12:00:00Z",
        "finishedAt": None,
    },
}

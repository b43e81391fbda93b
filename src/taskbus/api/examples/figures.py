from typing import Any

from taskbus.model.queues import SegmentCounts

_WORKER = {
    "workerId": "keyer-1",
    "name": "Ana",
    "state": "busy",
    "holding": [
        {
            "segmentId": "invoice-1001",
            "taskId": "invoice-1001",
            "queue": "invoices",
            "assignedAt": "2030-03-04T12:02:10Z",
            "expiresAt": "2030-03-04T12:17:10Z",
        }
    ],
    "activity": {"completed": 4, "meanHandlingSeconds": 31.2},
}
_LOAD = {
    "depth": 7,
    "counts": dict.fromkeys(SegmentCounts.__struct_fields__, 0)
    | {"queued": 7, "assigned": 1, "completed": 4},
    "oldestWaitSeconds": 148.5,
    "activity": {
        "created": 12,
        "assigned": 5,
        "completed": 4,
        "released": 0,
        "expired": 0,
        "failed": 0,
        "completedPerMinute": 1.6,
        "wait": {"count": 5, "mean": 64.1, "p50": 66, "p90": 135, "p95": 135, "p99": 135},
        "handling": {"count": 4, "mean": 31.2, "p50": 30, "p90": 40, "p95": 40, "p99": 40},
        "series": {"created": [12, 0, 0], "assigned": [2, 2, 1], "completed": [1, 2, 1]},
    },
}

EXAMPLES: dict[str, Any] = {
    "WorkerStats": _WORKER,
    "Stats": {
        "at": "2030-03-04T12:02:30Z",
        "windowStart": "2030-03-04T12:00:00Z",
        "ledger": {"available": True, "lagSeconds": 0},
        "total": _LOAD,
        "queues": [{"name": "invoices", "paused": False, **_LOAD}],
        "workerCounts": {"busy": 1, "waiting": 0, "idle": 0, "inactive": 0},
        "workers": {"items": [_WORKER], "nextCursor": None},
    },
}

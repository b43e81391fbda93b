from typing import Any

EXAMPLES: dict[str, Any] = {
    "Aggregation": {
        "families": 120,
        "answers": 360,
        "classes": ["invoice", "receipt"],
        "converged": True,
        "workers": [{"workerId": "keyer-1", "reliability": 0.9712, "answers": 120, "compared": 120}],
        "items": [
            {
                "taskId": "scan-17",
                "segmentId": "scan-17",
                "answer": "receipt",
                "confidence": 0.6204,
                "answers": 3,
            }
        ],
    }
}

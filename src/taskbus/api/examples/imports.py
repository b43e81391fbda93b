from typing import Any

EXAMPLES: dict[str, Any] = {
    "ImportReport": {
        "dryRun": False,
        "format": "csv",
        "columns": [
            {"column": "Task ID", "field": "taskId"},
            {"column": "Priority", "field": "priority"},
            {"column": "Supplier", "field": "workPackage.Supplier"},
        ],
        "notes": ["Row 3 names the columns; the rows above it were passed over."],
        "preview": [
            {"row": 4, "entry": {"roles": ["keyer"], "taskId": "0042", "workPackage": {"Supplier": "Acme"}}}
        ],
        "counts": {"rows": 2, "valid": 1, "created": 1, "existing": 0, "differing": 0, "bad": 1},
        "badRows": [{"row": 5, "line": None, "detail": "Column 'Priority': 'high' is not a number"}],
    }
}

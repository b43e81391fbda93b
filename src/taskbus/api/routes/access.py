from taskbus.api.route import ADMINS, SUPERVISORS, Route
from taskbus.service import credentials

ROUTES = [
    Route(
        "POST",
        "/v1/workers/{workerId}/token",
        credentials.issue_token,
        SUPERVISORS,
        "Issue a worker token",
        "It reaches only that worker's own record, work and assignments.",
        ["not_eligible"],
    ),
    Route("POST", "/v1/keys", credentials.create_key, ADMINS, "Create a key"),
    Route("GET", "/v1/keys", credentials.list_keys, ADMINS, "List keys, oldest first"),
    Route(
        "DELETE",
        "/v1/keys/{keyId}",
        credentials.revoke_key,
        ADMINS,
        "Revoke a key",
        "The last admin key cannot be revoked.",
        ["wrong_status"],
    ),
]

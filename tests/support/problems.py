"""Checks of error answers."""

# Spelled out here, apart from the source, because programs are written against these pairs.
STATUS = {
    "malformed": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "duplicate": 409,
    "not_eligible": 409,
    "at_capacity": 409,
    "assignment_ended": 409,
    "wrong_status": 409,
    "queue_not_empty": 409,
    "too_large": 413,
    "invalid": 422,
    "unavailable": 503,
}


def assert_problem(response, code, naming=""):
    """Gives the RFC 9457 problem, whose `detail` must hold `naming`."""
    assert response.status_code == STATUS[code], response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (problem["code"], problem["status"]) == (code, STATUS[code])
    assert problem["type"].endswith(code) and problem["title"] and problem["detail"]
    assert naming in problem["detail"]
    return problem

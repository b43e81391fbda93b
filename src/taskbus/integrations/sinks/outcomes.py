"""What an attempt came to, and how long to wait after it."""

import random
from http.client import responses
from typing import Literal, NamedTuple

from taskbus.integrations.retry_after import seconds_asked

_LONGEST_RETRY_AFTER = 3600
# These speak of credentials, routes or timing, which can be mended without changing the event.
_PASSING_CLIENT_ERRORS = frozenset({401, 403, 404, 405, 407, 408, 421, 423, 425, 429})


class Outcome(NamedTuple):
    kind: Literal["delivered", "failed", "refused"]
    error: str = ""  # never text from the sink or the HTTP client, either of which may quote a secret
    retry_after: float = 0
    blames_sink: bool = False  # the event is unlikely to be the cause


DELIVERED = Outcome("delivered")


def backoff(failures: int, longest: float) -> float:
    return min(longest, 0.6 * 2.0 ** min(failures - 1, 20)) * random.uniform(0.6, 1)


def outcome_of_answer(status: int, retry_after: str) -> Outcome:
    if 200 <= status < 300:
        return DELIVERED
    error = f"HTTP {status} {responses.get(status, '')}".strip()
    if 400 <= status < 500 and status not in _PASSING_CLIENT_ERRORS:
        return Outcome("refused", error)
    if 300 <= status < 400:
        error += "; redirects are not followed"
    seconds = seconds_asked(retry_after, _LONGEST_RETRY_AFTER)
    return Outcome("failed", error, seconds, blames_sink=status == 429 or seconds > 0)

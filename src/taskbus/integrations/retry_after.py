"""How long another service asks to be left alone."""

import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz


def seconds_asked(retry_after: str, longest: float) -> float:
    """The header holds seconds or a date. Anything else asks for nothing."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        seconds = mktime_tz(date) - time.time() if date else float(retry_after)
    return min(seconds, longest) if seconds > 0 else 0

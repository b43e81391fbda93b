"""Users' text in the requests that go to sinks and to Core."""

import re
from urllib.parse import quote

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def escape_for_url(text: str) -> str:
    # A path segment of dots alone would climb out of its place.
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")

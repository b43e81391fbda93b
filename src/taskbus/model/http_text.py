"""Users' text in the requests that go to sinks and to Core."""

import re
from collections.abc import Mapping
from urllib.parse import quote

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class TemplateError(ValueError):
    """The message never quotes the template, which may hold a secret."""


def variable(environment: Mapping[str, str], name: str) -> str:
    if not name.isidentifier():
        raise TemplateError("has a `${...}` that does not name a variable")
    if not (value := environment.get(name)):
        raise TemplateError(f"needs the environment variable {name}, which is not set")
    return value


def escape_for_url(text: str) -> str:
    # A path segment of dots alone would climb out of its place.
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")

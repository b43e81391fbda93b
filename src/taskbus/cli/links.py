"""Sign-in links. The secret is in the fragment, which a browser sends to no server."""

from urllib.parse import quote


def console_link(url: str, key: str) -> str:
    return f"{url.rstrip('/')}/#key={quote(key, safe='')}"


def desk_link(url: str, token: str) -> str:
    return f"{url.rstrip('/')}/desk#token={quote(token, safe='')}"

"""Reads `--redis-url`: redis-py's forms, and those for Sentinel and Cluster."""

from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from redis.asyncio.connection import parse_url

Address = tuple[str, int]

_DEFAULT_PORTS = {"sentinel": 26379, "cluster": 6379}


class RedisUrl(NamedTuple):
    kind: str  # "sentinel", "cluster", or "" for one server
    seeds: list[Address]
    service_name: str
    options: dict[str, Any]  # redis-py's, for the servers that hold data
    sentinel_login: dict[str, str | None]
    replica_acks: int | None


def _address(host: str, kind: str) -> Address:
    parts = urlsplit(f"//{host}")
    if not parts.hostname:
        raise ValueError("a host is missing from its list")
    return parts.hostname, parts.port or _DEFAULT_PORTS[kind]


def read_url(url: str) -> RedisUrl:
    """Raises ValueError, whose message never holds the password."""
    scheme, _, rest = url.partition("://")
    transport, _, kind = scheme.lower().partition("+")
    seeds, service_name = [], ""
    if kind:
        if kind not in _DEFAULT_PORTS or transport not in ("redis", "rediss"):
            raise ValueError("only +sentinel or +cluster may follow redis or rediss")
        rest, _, query = rest.partition("?")
        authority, _, database = rest.partition("/")
        login, _, hosts = authority.rpartition("@")
        if "@" in database + query and not login:
            raise ValueError("/, ? and @ in a password or an option must be percent-encoded")
        seeds = [_address(host, kind) for host in hosts.split(",")]
        if kind == "sentinel":
            service_name, _, database = database.partition("/")
            if not service_name:
                raise ValueError("it must name the primary, as in redis+sentinel://host:26379/NAME")
        if database and not database.isdecimal():
            raise ValueError("its path must end with a database number, or have none")
        url = f"{transport}://{login}@/{database}?{query}"
    options: dict[str, Any] = dict(parse_url(url))
    acks = options.pop("replica_acks", None)
    if acks is not None and not acks.isdecimal():
        raise ValueError("replica_acks must be a whole number, 0 or more")
    sentinel_login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    return RedisUrl(kind, seeds, unquote(service_name), options, sentinel_login, acks and int(acks))

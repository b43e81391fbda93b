"""Refuses a Redis server that could lose acknowledged work."""

from redis.exceptions import ResponseError

from taskbus.engine import keys
from taskbus.engine.engine import Engine
from taskbus.model.errors import SetupError, TaskbusError

_REQUIRED_SETTINGS = {
    "maxmemory-policy": ("noeviction", "any other policy deletes work when memory is short"),
    "appendonly": ("yes", "without the append-only file a restart loses work"),
    "appendfsync": ("always", "otherwise a power cut loses work that was acknowledged"),
    "no-appendfsync-on-rewrite": ("no", "otherwise writes go unsynced while the file is rewritten"),
}


async def ping(engine: Engine) -> None:
    """A read, because a server that is still loading its data may answer other commands."""
    await engine.command(("EXISTS", keys.WORKSPACES))


async def require_version(engine: Engine) -> None:
    """Valkey reports the Redis version that it is compatible with."""
    lines = (await engine.command(("INFO", "server"))).decode().splitlines()
    version = next(line.partition(":")[2] for line in lines if line.startswith("redis_version:"))
    if int(version.partition(".")[0]) < 7:
        raise SetupError(f"Taskbus needs Redis 7.0 or later, or Valkey; this server is {version}.")


async def require_durability(engine: Engine) -> None:
    try:
        reply = [part.decode() for part in await engine.command(("CONFIG", "GET", *_REQUIRED_SETTINGS))]
    except (ResponseError, TaskbusError) as error:
        raise SetupError(
            f"Redis does not show its settings ({error}). Allow CONFIG GET, or make sure of "
            "`maxmemory-policy noeviction` and durable writes yourself and pass --trust-redis."
        ) from None
    actual = dict(zip(reply[::2], reply[1::2], strict=True))
    faults = [
        f"  `{name}` is `{actual.get(name)}` and must be `{wanted}`: {why}"
        for name, (wanted, why) in _REQUIRED_SETTINGS.items()
        if actual.get(name) != wanted
    ]
    if faults:
        raise SetupError("\n".join(["This Redis could lose work:", *faults]))

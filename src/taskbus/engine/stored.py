"""What a Redis holds, asked without creating any of it."""

from taskbus.engine import keys
from taskbus.engine.engine import Engine


async def has_key(engine: Engine, key: str) -> bool:
    return bool(await engine.command(("EXISTS", key)))


async def stored_format(engine: Engine, workspace: str) -> int | None:
    version = await engine.command(("HGET", keys.key(workspace, "meta"), "format"))
    return int(version) if version else None

"""What a Redis holds, asked without creating any of it."""

from taskbus.engine import keys
from taskbus.engine.engine import Engine


async def paired_ledger(engine: Engine) -> str | None:
    identity: bytes | None = await engine.command(("GET", keys.LEDGER))
    return identity.decode() if identity else None


async def stored_format(engine: Engine, workspace: str) -> int | None:
    version = await engine.command(("HGET", keys.key(workspace, "meta"), "format"))
    return int(version) if version else None

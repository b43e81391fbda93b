"""Has a server that is not our own rewrite its append-only file, once after each of its starts.

One that was killed while writing keeps half a step in that file, and would apply it at its next start.
The private server's file is mended before it starts, by torn_writes.py.
"""

from redis.exceptions import ResponseError

from taskbus.engine.connection import read_info
from taskbus.engine.engine import Engine
from taskbus.model.errors import TaskbusError

_UNTOUCHED = {"aof_enabled": "1", "aof_rewrites": "0", "aof_rewrite_scheduled": "0", "loading": "0"}


async def rewrite_once(engine: Engine) -> bool:
    for primary in await engine.primaries():
        if _UNTOUCHED.items() <= read_info(await primary.send(("INFO", "persistence"))).items():
            try:
                await primary.send(("BGREWRITEAOF",))
            except ResponseError as error:
                # Another host may have asked first.
                if "in progress" not in str(error):
                    raise TaskbusError("unavailable", f"Redis refuses BGREWRITEAOF: {error}") from None
    return False

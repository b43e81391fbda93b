from typing import Literal

from taskbus.engine.server_checks import ping
from taskbus.model.base import Reply
from taskbus.service.context import Backends


class Health(Reply):
    status: Literal["ok"]


async def check_alive(backends: Backends) -> Health:
    return Health("ok")


async def check_ready(backends: Backends) -> Health:
    await ping(backends.engine)
    return Health("ok")

import asyncio
import inspect
from contextlib import ExitStack

import pytest

from taskbus import AsyncClient, Client


class Awaited:
    """An AsyncClient behind plain methods, so that each test runs on both clients."""

    def __init__(self, client, runner):
        self.client, self.runner = client, runner

    def __getattr__(self, name):
        async def finish(outcome):
            return [item async for item in outcome] if inspect.isasyncgen(outcome) else await outcome

        return lambda *args, **kwargs: self.runner.run(finish(getattr(self.client, name)(*args, **kwargs)))


@pytest.fixture(params=["sync", "async"])
def connect(request):
    with ExitStack() as stack:
        runner = stack.enter_context(asyncio.Runner())

        def connect(url, key, **options):
            if request.param == "sync":
                client = Client(url, key, **options)
            else:
                client = Awaited(AsyncClient(url, key, **options), runner)
            stack.callback(client.close)
            return client

        yield connect


@pytest.fixture
def client(connect, bus):
    return connect(bus.url, bus.key)

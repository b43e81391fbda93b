"""The two set-ups under test, and the faults that each can suffer."""

import asyncio
import os
import re
import signal
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from devtools.faults.hosts import Host
from devtools.faults.proxy import Proxy
from devtools.faults.sink import Sink
from devtools.postgres import Postgres, temporary_postgres
from devtools.redis_servers import HOST, SERVICE_NAME, Server, sentinel, wait_until

_RECOVERY_SECONDS = 120


class Fault(NamedTuple):
    name: str
    weight: int
    part: str  # faults of different parts may overlap
    inflict: Callable[[Random], Awaitable[bool | None]]  # returns after the repair; False if it missed


def _moment(random: Random) -> float:
    return random.uniform(0.02, 0.2)


class Site:
    """`stack` ends every process, once the event loop has waited for its threads."""

    redis_url: str
    database_url: str

    def __init__(self, folder: Path, stack: ExitStack, sink: Sink) -> None:
        self.hosts: list[Host] = []
        self.proxies: list[Proxy] = []
        self._folder, self._stack, self._sink = folder, stack, sink

    async def open(self) -> None:
        raise NotImplementedError

    def redis(self) -> Any:
        """A direct client of the primary."""
        raise NotImplementedError

    def faults(self) -> list[Fault]:
        return [
            Fault("drop the service's replies", 4, "front", self._drop_service_replies),
            Fault("flush functions and scripts", 3, "redis", self._flush),
            Fault("hang up at the sink", 1, "sink", lambda random: self._sink.hang_up(random.randint(2, 20))),
        ]

    async def _listen(self, proxy: Proxy) -> Proxy:
        self.proxies.append(await proxy.listen())
        return proxy

    async def _add_host(self, name: str, **settings: object) -> None:
        self.hosts.append(host := Host(self._folder / name, self._sink.url, **settings))
        self._stack.callback(host.kill)
        await self._listen(host.front)
        await host.start()

    async def _kill_service(self, random: Random) -> None:
        host = random.choice(self.hosts)
        host.kill()
        await host.start()

    async def _drop_service_replies(self, random: Random) -> bool:
        return await random.choice(self.hosts).front.drop_replies(_moment(random))

    async def _flush(self, random: Random) -> None:
        await self._until(lambda: self.redis().function_flush() and self.redis().script_flush(), "a flush")

    async def _until(self, is_done: Callable[[], object], what: str) -> None:
        await asyncio.to_thread(wait_until, is_done, what, _RECOVERY_SECONDS)


class Embedded(Site):
    """What `taskbus serve --processes 2` runs: its own Redis, and SQLite."""

    async def open(self) -> None:
        await self._add_host("host", processes=2)
        self._socket = self.hosts[0].folder / "redis/redis.sock"
        self._client = redis.Redis(
            unix_socket_path=str(self._socket), decode_responses=True, retry=Retry(NoBackoff(), 0)
        )
        self._stack.callback(self._client.close)
        self.redis_url = f"unix://{self._socket}"
        self.database_url = f"sqlite:///{self.hosts[0].folder}/ledger.sqlite"

    def redis(self) -> Any:
        return self._client

    def faults(self) -> list[Fault]:
        return [
            *super().faults(),
            Fault("kill the service", 1, "redis", self._kill_service),
            Fault("kill Redis", 2, "redis", self._kill_redis),
            Fault("kill the service and Redis", 1, "redis", self._kill_both),
            Fault("drop Redis's replies", 4, "redis", self._drop_redis_replies),
        ]

    async def _redis_pid(self) -> int:
        """The service that we started is its parent, and only it listens on this socket."""
        await self._until(self._client.ping, "the embedded Redis")
        return int((await asyncio.to_thread(self._client.info, "server"))["process_id"])

    async def _kill_redis(self, random: Random) -> None:
        os.kill(await self._redis_pid(), signal.SIGKILL)
        await self._redis_pid()

    async def _kill_both(self, random: Random) -> None:
        os.kill(await self._redis_pid(), signal.SIGKILL)
        await self._kill_service(random)

    async def _drop_redis_replies(self, random: Random) -> bool:
        """The service knows only the socket's path, so for a moment a proxy listens there."""
        await self._redis_pid()
        moved = self._socket.rename(self._socket.with_name("moved.sock"))
        try:
            with closing(await Proxy(moved).listen(self._socket)) as proxy:
                await asyncio.to_thread(self._client.client_kill_filter, _type="normal", skipme=True)
                # The relay pauses for 0.5 s after a fault, and should be at work again.
                await asyncio.sleep(0.7 + _moment(random))
                return await proxy.drop_replies(_moment(random))
        finally:
            moved.replace(self._socket)


class Sentinel(Site):
    """Two hosts, a primary with one replica, three Sentinels, and PostgreSQL."""

    async def open(self) -> None:
        self._servers, self.database_url = await asyncio.gather(
            asyncio.to_thread(self._stack.enter_context, sentinel(self._folder / "redis")),
            asyncio.to_thread(self._stack.enter_context, temporary_postgres()),
        )
        self._postgres, self.redis_url = Postgres(self.database_url), self._servers.url
        self._links = {one.port: await self._listen(Proxy(one.port)) for one in self._servers.servers}
        proxied_url = self.redis_url
        for watcher in self._servers.sentinels:
            # At its usual 1 s, a Sentinel takes as long to reach a new primary as to think it dead.
            watcher.client.execute_command("SENTINEL", "DEBUG", "PING-PERIOD", 300)
            proxy = await self._listen(Proxy(watcher.port, self._name_proxies))
            proxied_url = proxied_url.replace(watcher.address, f"{HOST}:{proxy.port}")
        stores = {"redis_url": proxied_url, "database_url": self.database_url}
        await asyncio.gather(self._add_host("host-a", **stores), self._add_host("host-b", **stores))

    def redis(self) -> Any:
        return self._servers.primary().client

    def faults(self) -> list[Fault]:
        return [
            *super().faults(),
            Fault("kill the service", 3, "service", self._kill_service),
            Fault("kill PostgreSQL", 3, "ledger", self._kill_postgres),
            Fault("kill the primary, and fail over", 2, "redis", self._fail_over),
            Fault("kill Redis", 1, "redis", self._kill_redis),
            Fault("drop Redis's replies", 4, "redis", self._drop_redis_replies),
        ]

    def _name_proxies(self, reply: bytes) -> bytes:
        """Makes a Sentinel give the port of a server's proxy in place of the server's own."""

        def proxied(found: re.Match[bytes]) -> bytes:
            link = self._links.get(int(found[1]))
            return b"$%d\r\n%d\r\n" % (len(str(link.port)), link.port) if link else found[0]

        return re.sub(rb"\$\d\r\n(\d+)\r\n", proxied, reply)

    def _is_healed(self) -> bool:
        """Sentinel takes 10 s or more to make a former primary follow, so this does it as soon as the
        Sentinels agree. In the middle of a failover they still name the server that is being replaced."""
        primary = self._servers.primary()
        replica = self._other(primary)
        is_following = replica.replication()["role"] == "slave"
        views = [one.client.sentinel_master(SERVICE_NAME) for one in self._servers.sentinels]
        if any((view["flags"], view["port"]) != ("master", primary.port) for view in views):
            return False
        if not is_following:
            replica.client.replicaof(HOST, primary.port)
        return replica.replication().get("master_link_status") == "up" and primary.online_replicas() == 1

    def _other(self, server: Server) -> Server:
        return next(one for one in self._servers.servers if one is not server)

    async def _healed_primary(self) -> Server:
        await self._until(self._is_healed, "a primary with its replica")
        return await asyncio.to_thread(self._servers.primary)

    async def _fail_over(self, random: Random) -> None:
        """The replica is cut off first, so the primary dies with writes that only it has."""
        primary = await self._healed_primary()
        with self._other(primary).frozen():
            await asyncio.to_thread(primary.client.client_kill_filter, _type="replica")
            await asyncio.sleep(0.1 + _moment(random))
            primary.kill()
        await self._until(lambda: self._servers.primary() is not primary, "a failover")
        await asyncio.to_thread(primary.start)
        await self._healed_primary()

    async def _kill_redis(self, random: Random) -> None:
        """The primary or the replica, which starts again from its own files."""
        await self._healed_primary()
        server = random.choice(self._servers.servers)
        server.kill()
        await asyncio.to_thread(server.start)
        await self._healed_primary()

    async def _drop_redis_replies(self, random: Random) -> bool:
        return await self._links[(await self._healed_primary()).port].drop_replies(_moment(random))

    async def _kill_postgres(self, random: Random) -> None:
        await asyncio.to_thread(self._postgres.kill)
        await asyncio.sleep(_moment(random))
        await asyncio.to_thread(self._postgres.start)


SITES: dict[str, type[Site]] = {"embedded": Embedded, "sentinel": Sentinel}

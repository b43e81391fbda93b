"""What `serve` hands to each of its processes, and the connections that each opens from it."""

from dataclasses import dataclass

from taskbus.engine.engine import Engine
from taskbus.service.context import Backends


@dataclass(frozen=True)
class Wiring:
    redis_url: str

    def backends(self) -> Backends:
        """Connections open on first use, in the event loop that uses them."""
        return Backends(Engine(self.redis_url))

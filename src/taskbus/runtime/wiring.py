"""What `serve` hands to each of its processes, and the connections that each opens from it."""

from dataclasses import dataclass

from taskbus.engine.engine import Engine
from taskbus.ledger.database import Ledger
from taskbus.service.context import Backends, Policy


@dataclass(frozen=True)
class Wiring:
    redis_url: str
    database_url: str
    policy: Policy

    def backends(self) -> Backends:
        """Connections open on first use, in the event loop that uses them."""
        return Backends(Engine(self.redis_url), Ledger(self.database_url), self.policy)

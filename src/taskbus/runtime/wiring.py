"""What `serve` hands to each of its processes, and the connections that each opens from it."""

from dataclasses import dataclass

from taskbus.engine.engine import Engine
from taskbus.integrations.profiles.directory import ProfileDirectory
from taskbus.ledger.pairing import PairedLedger
from taskbus.model.profile_source import ProfileSource
from taskbus.service.context import Backends, Policy


@dataclass(frozen=True)
class Wiring:
    redis_url: str
    database_url: str
    policy: Policy
    profile_source: ProfileSource | None = None
    log_level: str = "info"

    def backends(self) -> Backends:
        """Connections open on first use, in the event loop that uses them."""
        engine = Engine(self.redis_url)
        profiles = ProfileDirectory(self.profile_source, engine) if self.profile_source else None
        ledger = PairedLedger(self.database_url, engine, self.policy.sinks)
        return Backends(engine, ledger, self.policy, profiles)

from taskbus.api.route import PUBLIC, Route
from taskbus.service import health

ROUTES = [
    Route("GET", "/healthz", health.check_alive, PUBLIC, "The process is alive"),
    Route("GET", "/readyz", health.check_ready, PUBLIC, "Redis, its replicas and the ledger answer"),
    Route("GET", "/readyz/redis", health.check_redis, PUBLIC, "This host reaches Redis"),
]

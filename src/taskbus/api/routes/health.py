from taskbus.api.route import PUBLIC, Route
from taskbus.service import health

ROUTES = [
    Route("GET", "/healthz", health.check_alive, PUBLIC, "The process is alive"),
    Route("GET", "/readyz", health.check_ready, PUBLIC, "Redis and the ledger both answer"),
    Route("GET", "/readyz/redis", health.check_redis, PUBLIC, "Redis answers, so work can be handed out"),
]

from taskbus.api.route import PUBLIC, Route
from taskbus.service import health

ROUTES = [
    Route("GET", "/healthz", health.check_alive, PUBLIC, "The process is alive"),
    Route("GET", "/readyz", health.check_ready, PUBLIC, "The service can take requests"),
]

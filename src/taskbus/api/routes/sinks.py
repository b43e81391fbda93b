from taskbus.api.route import ADMINS, SUPERVISORS, Route
from taskbus.service import sinks

ONE = "/v1/sinks/{sink}"

ROUTES = [
    Route("GET", "/v1/sinks", sinks.list_sinks, SUPERVISORS, "List sinks and how far behind each is"),
    Route("GET", ONE, sinks.get_sink, SUPERVISORS, "Read a sink's state"),
    Route(
        "GET",
        f"{ONE}/parked",
        sinks.list_parked_events,
        ADMINS,
        "List parked events, oldest first",
        "A task has at most one, and its later events wait behind it.",
    ),
    Route(
        "POST",
        f"{ONE}/replay",
        sinks.replay_parked_events,
        ADMINS,
        "Send parked events again",
        "Each is followed by the events that waited behind it, so no task goes back to an older status.",
    ),
    Route(
        "POST",
        f"{ONE}/discard",
        sinks.discard_parked_events,
        ADMINS,
        "Give up parked events",
        "The sink never gets them, and gets the events that waited behind them. The history keeps them.",
    ),
]

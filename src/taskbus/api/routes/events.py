from collections.abc import AsyncIterator

import msgspec

from taskbus.api.route import BY_BOTH, SUPERVISORS, Content, Route
from taskbus.ledger.events import RecordedEvent
from taskbus.model.sinks import EventPage, EventQuery
from taskbus.service import events
from taskbus.service.context import Call

_EVENT_STREAM = "text/event-stream"
_UNBUFFERED = [("cache-control", "no-store"), ("x-accel-buffering", "no")]
# Users' JSON is kept as sent. A line break in it can only be spacing, and would end the `data` field.
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


def _frame(recorded: RecordedEvent) -> bytes:
    data = msgspec.json.encode(recorded.event).translate(_ON_ONE_LINE)
    return b"id: %s\ndata: %s\n\n" % (events.cursor_after(recorded.position).encode(), data)


async def _frames(call: Call, after: int, *, needs_id: bool) -> AsyncIterator[bytes]:
    # With an id from the start, a client that reconnects before its first event misses nothing.
    yield b"retry: 1000\n%s\n" % (b"id: %s\n" % events.cursor_after(after).encode() if needs_id else b"")
    async for page in events.follow_events(call, after):
        yield b"".join(map(_frame, page)) or b": still here\n\n"


async def list_events(call: Call, query: EventQuery) -> EventPage | Content:
    last_event_id = call.header("last-event-id")
    if _EVENT_STREAM not in (call.header("accept") or "").lower():
        return await events.page_of_events(call, query)
    after = await events.starting_position(call, query, last_event_id)
    return Content(_EVENT_STREAM, _frames(call, after, needs_id=query.start == "now"), _UNBUFFERED)


ROUTES = [
    Route(
        "GET",
        "/v1/events",
        list_events,
        SUPERVISORS,
        "Read or follow the workspace's events, oldest first",
        "With `Accept: text/event-stream` they come as Server-Sent Events, resuming from `Last-Event-ID`.",
        media_types=[_EVENT_STREAM],
        narrows=BY_BOTH,
    )
]

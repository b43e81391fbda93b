"""The API's routes, by the section of the OpenAPI document that shows them."""

from taskbus.api.routes import (
    access,
    events,
    figures,
    health,
    imports,
    quality,
    queues,
    results,
    segments,
    sinks,
    supervision,
    tasks,
    work,
    workers,
)

SECTIONS = {
    "Tasks": tasks.ROUTES,
    "Imports": imports.ROUTES,
    "Work": work.ROUTES,
    "Segments": segments.ROUTES,
    "Workers": workers.ROUTES,
    "Queues": queues.ROUTES,
    "Supervision": supervision.ROUTES,
    "Quality": quality.ROUTES,
    "Results": results.ROUTES,
    "Events and sinks": [*events.ROUTES, *sinks.ROUTES],
    "Figures": figures.ROUTES,
    "Access": access.ROUTES,
    "Health": health.ROUTES,
}

"""Checks the `[[sinks]]` tables at start, so that a mistake shows before any event depends on it."""

from typing import Any

import msgspec

from taskbus.integrations.sinks.messages import Composer
from taskbus.model.errors import SetupError
from taskbus.model.http_text import TemplateError
from taskbus.model.sinks import SinkSettings


def read_sinks(tables: list[dict[str, Any]]) -> tuple[SinkSettings, ...]:
    sinks: dict[tuple[str, str], SinkSettings] = {}
    for number, table in enumerate(tables, 1):
        try:
            sink = msgspec.convert({key.replace("-", "_"): table[key] for key in table}, SinkSettings)
            Composer(sink)
        except (msgspec.ValidationError, TemplateError) as error:
            raise SetupError(f"Sink {table.get('name', number)!r} cannot be used: {error}") from None
        if sinks.setdefault((sink.workspace, sink.name), sink) is not sink:
            raise SetupError(f"Two sinks are named {sink.name!r}. Each needs its own name to keep its place.")
    return tuple(sinks.values())

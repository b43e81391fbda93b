from datetime import timedelta

from taskbus.cli import exits
from taskbus.cli.output import Columns, Json, json_text, print_table, say
from taskbus.cli.remote import HERE, Remote


def _span(seconds: float | None) -> str | None:
    return None if seconds is None else str(timedelta(seconds=round(seconds)))


_QUEUES: Columns = {
    "Queue": lambda queue: f"{queue.name} (paused)" if queue.paused else queue.name,
    **{status.title(): f"counts.{status}" for status in ("queued", "assigned", "failed", "completed")},
    "Oldest wait": lambda queue: _span(queue.oldest_wait_seconds),
    "Last hour": lambda queue: queue.activity and queue.activity.completed,
}


def status(*, json: Json = False, remote: Remote = HERE) -> int:
    client = remote.client()
    stats, sinks = client.get_stats(window=60), list(client.sinks())
    if json:
        print(json_text({"url": client.url, "stats": stats, "sinks": sinks}))
    else:
        staff, ledger = stats.worker_counts, stats.ledger
        say(f"Taskbus at {client.url}")
        say(f"Workers: {staff.busy} busy, {staff.waiting} waiting for work, {staff.idle} idle")
        say(f"Ledger:  {'up' if ledger.available else 'down'}, {ledger.lag_seconds:.1f} s behind")
        for sink in sinks:
            say(f"Sink {sink.name}: {sink.state}, {sink.backlog:,} events behind, {sink.parked:,} parked")
        print()
        print_table(stats.queues, _QUEUES)
    is_well = stats.ledger.available and not any(sink.state in ("down", "parked") for sink in sinks)
    return 0 if is_well else exits.ANSWER_IS_NO

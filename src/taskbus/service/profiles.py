"""Keeps a worker's profile as Core has it."""

from taskbus.service.context import Call


def is_stale(call: Call, worker_id: str) -> bool:
    """With no profile source, profiles come from PUT /workers and are never stale."""
    directory = call.backends.profiles
    return bool(
        directory and directory.workspace == call.principal.workspace and not directory.is_fresh(worker_id)
    )


async def ensure_profile(call: Call, worker_id: str) -> None:
    if call.backends.profiles and is_stale(call, worker_id):
        await call.backends.profiles.ensure(worker_id, call.principal.credential)

"""Keeps a worker's profile as Core has it."""

from taskbus.service.context import Call


async def ensure_profile(call: Call, worker_id: str) -> None:
    """With no profile source, profiles come from PUT /workers."""
    directory, principal = call.backends.profiles, call.principal
    if directory and directory.workspace == principal.workspace:
        await directory.ensure(worker_id, principal.credential)

"""Hands tasks to people, by push and by pull."""

# Spelled out, since importing `typing` would cost more than the rest of this module.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskbus.client.asynchronous import AsyncClient
    from taskbus.client.synchronous import Client

__all__ = ["AsyncClient", "Client"]
_HOMES = {"AsyncClient": "taskbus.client.asynchronous", "Client": "taskbus.client.synchronous"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'taskbus' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)

"""Bulk calls decode each entry by itself, so that one bad entry spoils no other."""

import msgspec

from taskbus.model.errors import Problem, TaskbusError


def entry_problem(error: TaskbusError, list_name: str, index: int) -> Problem:
    return error.within(f"{list_name}[{index}]").problem()


def claimed_id(entry: msgspec.Raw, field: str) -> str | None:
    """The id that a refused entry gave, so that the sender can tell which one it was."""
    try:
        return str(
            msgspec.json.decode(
                msgspec.json.decode(entry, type=dict[str, msgspec.Raw])[field], type=str | int
            )
        )
    except (KeyError, ValueError, RecursionError, msgspec.DecodeError):
        return None

"""Verbs that let one caller at a time ask Core about a worker, and share the answer."""

from taskbus.engine.calls import Change, Verb
from taskbus.engine.records import Record


class Terms(Record):
    refresh_millis: int
    grace_millis: int
    turn_millis: int


class CoreAnswer(Record):
    """With neither a change nor a fault, Core does not know the worker."""

    change: Change | None = None
    fault: str | None = None
    retry_millis: int | None = None


class Standing(Record):
    """At most one field is set. With none, someone else is asking Core: check again."""

    usable_millis: int | None = None
    turn: str | None = None  # the caller is to ask Core, and to settle with this
    fault: str | None = None


class CheckProfile(Verb[Standing]):
    file, answer = "check_profile", Standing
    worker_id: str
    terms: Terms


class SettleProfile(Verb[Standing]):
    file, answer = "settle_profile", Standing
    worker_id: str
    terms: Terms
    turn: str
    heard: CoreAnswer
    defaults: Change

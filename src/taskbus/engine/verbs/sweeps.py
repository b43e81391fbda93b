"""Verbs that do one bounded slice of background work."""

from taskbus.engine.calls import Verb


class Sweep(Verb[bool]):
    """Answers whether there is more to do."""

    answer = bool


class Expire(Sweep):
    file = "expire"


class Wake(Sweep):
    file = "wake"


class AttendWaiters(Sweep):
    file = "attend_waiters"


class ResumeChores(Sweep):
    file = "resume_chores"


class IsAstir(Verb[bool]):
    file, answer = "is_astir", bool
    ahead_millis: int


class ContinueChore(Verb[str | None]):
    file, answer = "continue_chore", str | None
    chore: str

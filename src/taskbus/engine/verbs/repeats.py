from taskbus.engine.calls import Verb


class Remember(Verb[int]):
    """Lets a use case that changes only the ledger honour Idempotency-Key."""

    file, answer = "remember", int
    number: int

from taskbus.engine.calls import Verb


class Remember(Verb[int]):
    """Lets a use case honour Idempotency-Key for something that it works out outside Redis."""

    file, answer = "remember", int
    number: int

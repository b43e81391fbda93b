from taskbus.engine.calls import Verb
from taskbus.engine.replies import HoldView


class Wait(Verb[HoldView | None]):
    file, answer = "wait", HoldView | None
    worker_id: str
    hold: str
    channel: str
    millis: int


class StopWaiting(Verb[HoldView | None]):
    file, answer = "stop_waiting", HoldView | None
    worker_id: str
    hold: str
    abandon: bool
    claim_key: str | None

from taskbus.client.loop import WorkLoop
from taskbus.client.supervision import SupervisionCalls
from taskbus.client.tasks import TaskCalls


class Calls(TaskCalls, WorkLoop, SupervisionCalls):
    """All that both clients can do."""

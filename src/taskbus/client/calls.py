from taskbus.client.files import FileCalls
from taskbus.client.loop import WorkLoop
from taskbus.client.supervision import SupervisionCalls
from taskbus.client.tasks import TaskCalls
from taskbus.client.watching import WatchingCalls


class Calls(TaskCalls, WorkLoop, SupervisionCalls, FileCalls, WatchingCalls):
    """All that both clients can do."""

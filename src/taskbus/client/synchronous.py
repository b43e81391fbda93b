"""Carries plans out with blocking calls."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self

import httpx

from taskbus.client.calls import Calls
from taskbus.client.plans import Answer, Handle, NoAnswer, Pause, Plan, Received, Send


class Download(NamedTuple):
    headers: Mapping[str, str]
    chunks: Iterator[bytes]


class _Dismissed(Exception):
    pass


class Client(Calls):
    """Threads may share one."""

    @cached_property
    def _http(self) -> httpx.Client:
        # Reading the system's certificates takes longer than most commands, and plain HTTP needs none.
        return httpx.Client(verify=self.url.startswith("https"), limits=httpx.Limits())

    def close(self) -> None:
        if http := vars(self).pop("_http", None):
            http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def download(self, path: str, **query: Any) -> Iterator[Download]:
        """Streams a GET under /v1. If it breaks off, `chunks` raises `Unavailable`."""
        received = self._run(self._exchange("GET", path, query=query, is_download=True))

        def chunks() -> Iterator[bytes]:
            try:
                yield from received.unread.iter_bytes()
            except httpx.HTTPError as error:
                raise self._silence(error) from error

        with closing(received.unread):
            yield Download(received.headers, chunks())

    def _send(self, step: Send) -> Received:
        try:
            request = self._http.build_request(
                step.method, step.url, headers=step.headers, content=step.body, timeout=step.timeout
            )
            response = self._http.send(request, stream=step.is_download)
            if step.is_download and response.is_success:
                return Received(response.status_code, response.headers, b"", response)
            return Received(response.status_code, response.headers, response.read())
        except httpx.HTTPError as error:
            raise NoAnswer from error

    def _handle(self, step: Handle) -> Any:
        finished = threading.Event()

        def pause(seconds: float) -> None:
            if finished.wait(seconds):
                raise _Dismissed

        def run_beside() -> None:
            try:
                self._run(step.meanwhile, pause)
            except _Dismissed:
                return

        threading.Thread(target=run_beside, name="taskbus-lease", daemon=True).start()
        try:
            return step.function(step.argument)
        finally:
            finished.set()

    def _run(self, plan: Plan[Answer], pause: Callable[[float], None] = time.sleep) -> Answer:
        resume: Callable[[Any], Send | Pause | Handle] = plan.send
        outcome: Any = None
        while True:
            try:
                step = resume(outcome)
            except StopIteration as end:
                answer: Answer = end.value
                return answer
            resume, outcome = plan.send, None
            try:
                if isinstance(step, Send):
                    outcome = self._send(step)
                elif isinstance(step, Handle):
                    outcome = self._handle(step)
                else:
                    pause(step.seconds)
            except BaseException as error:
                resume, outcome = plan.throw, error

"""One request to Core, bounded in time and size."""

import asyncio

import httpx

from taskbus.engine.verbs.profiles import CoreAnswer
from taskbus.integrations.profiles.mapping import read_change
from taskbus.integrations.retry_after import seconds_asked
from taskbus.model.limits import MIB
from taskbus.model.profile_source import ProfileSource

_MOST_BYTES = MIB
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 60


def _fault(cause: str, retry_after: str = "") -> CoreAnswer:
    seconds = max(seconds_asked(retry_after, _LONGEST_RETRY_SECONDS), _RETRY_SECONDS)
    return CoreAnswer(fault=cause, retry_millis=round(seconds * 1000))


class Core:
    def __init__(self, source: ProfileSource) -> None:
        self._source = source
        # Uncompressed, so that the limit on bytes received is also one on memory.
        headers = httpx.Headers({"accept": "application/json", "accept-encoding": "identity"})
        headers.update(source.headers)
        self._http = httpx.AsyncClient(headers=headers, timeout=None)

    async def ask(self, worker_id: str) -> CoreAnswer:
        url, seconds = self._source.url_of(worker_id), self._source.timeout_seconds
        try:
            async with asyncio.timeout(seconds), self._http.stream("GET", url) as response:
                return await self._read(response)
        except TimeoutError:
            return _fault(f"it did not answer within {seconds:g} s")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Workers see the cause, and the error's own text can hold the URL or a header.
            return _fault(f"the request failed ({type(error).__name__})")

    async def _read(self, response: httpx.Response) -> CoreAnswer:
        if response.status_code in (404, 410):
            return CoreAnswer()
        if response.status_code != 200:
            return _fault(f"it answered {response.status_code}", response.headers.get("retry-after", ""))
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > _MOST_BYTES:
                return _fault(f"its answer is over {_MOST_BYTES:,} bytes")
        try:
            return CoreAnswer(change=read_change(bytes(body), self._source))
        except ValueError as error:
            return _fault(f"its answer is not a profile ({error})")

    async def close(self) -> None:
        await self._http.aclose()

"""One attempt over HTTP. aiohttp is slow to import, so only a running sink imports this module."""

from contextlib import suppress

import aiohttp
from yarl import URL

from taskbus.integrations.sinks.messages import Message
from taskbus.integrations.sinks.outcomes import DELIVERED, Outcome, outcome_of_answer
from taskbus.model.limits import KIB
from taskbus.model.sinks import SinkSettings

_MOST_ANSWER_BYTES = 64 * KIB


async def _drain(response: aiohttp.ClientResponse) -> None:
    """The status has decided already; reading to the end only lets the connection be used again."""
    with suppress(aiohttp.ClientError, TimeoutError):
        room = _MOST_ANSWER_BYTES
        while room > 0 and (chunk := await response.content.read(room)):
            room -= len(chunk)


def _cause(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake or certificate is not valid"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name is not known"
    return "the connection was refused, or the host is unreachable"


class Transport:
    def __init__(self, sink: SinkSettings) -> None:
        self._sink = sink
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sink.timeout_seconds, ceil_threshold=float("inf")),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )

    async def send(self, message: Message) -> Outcome:
        try:
            async with self._session.request(
                self._sink.method,
                URL(message.url, encoded=True),
                headers=message.headers,
                data=message.body,
                allow_redirects=False,
            ) as response:
                await _drain(response)
        except TimeoutError:
            return Outcome("failed", f"No answer within {self._sink.timeout_seconds:g} s")
        except aiohttp.ClientConnectorError as error:
            return Outcome("failed", f"Cannot connect: {_cause(error)}", blames_sink=True)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return Outcome("failed", f"No valid HTTP answer ({type(error).__name__})")
        if response.status in self._sink.accept:
            return DELIVERED
        return outcome_of_answer(response.status, response.headers.get("retry-after", ""))

    async def close(self) -> None:
        await self._session.close()

"""The address that the service listens on."""

import socket
from typing import NamedTuple

from taskbus.model.errors import SetupError

_LOOPBACK_OF_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Listener(NamedTuple):
    address: str
    port: int

    @property
    def local_address(self) -> str:
        return _LOOPBACK_OF_ANY.get(self.address, self.address)

    @property
    def url(self) -> str:
        host = self.local_address
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def free_listener(host: str, port: int) -> Listener:
    """Granian shares a port with anyone (SO_REUSEPORT), so two services would split requests unnoticed."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server(address[:2], family=family) as probe:
            return Listener(*probe.getsockname()[:2])
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --host or --port."
        ) from None

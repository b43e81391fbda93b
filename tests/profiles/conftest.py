import pytest

from tests.profiles.core import Core


@pytest.fixture(scope="module")
def core():
    server = Core()
    yield server
    server.stop()

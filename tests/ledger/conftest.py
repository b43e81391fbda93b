"""Here `service` and `bus` come twice: with the ledger in SQLite, and in PostgreSQL."""

import secrets

import pytest
from sqlalchemy import create_engine

from devtools.service import running_service
from taskbus.ledger.database import parse_url, sqlite_url
from tests.ledger.tools import Books
from tests.support.bus import fresh_workspace


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: sqlite_url(str(tmp_path_factory.mktemp("ledger") / "ledger.sqlite"))


@pytest.fixture(scope="package")
def database_url(new_database):
    return new_database()


@pytest.fixture(scope="package")
def service(database_url, session_folder):
    # A package's fixtures are set up again, on a new database, when its tests are interleaved with others.
    folder = session_folder / f"ledger-{secrets.token_hex(4)}"
    with running_service(folder, database_url=database_url) as running:
        yield running
    assert "Traceback" not in running.log_file.read_text()


@pytest.fixture(scope="package")
def sql(database_url):
    engine = create_engine(parse_url(database_url), pool_pre_ping=True)
    yield engine
    engine.dispose()


@pytest.fixture
def idle_bus(service):
    """A workspace in which nothing is relayed, shed or retired until the test says so."""
    with fresh_workspace(service, with_duties=False) as workspace:
        yield workspace


@pytest.fixture
def books(idle_bus, database_url, sql):
    return Books(idle_bus, database_url, sql)

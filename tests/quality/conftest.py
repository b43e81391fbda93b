import pytest
from sqlalchemy import create_engine

from devtools.service import running_service
from taskbus.ledger.database import sqlite_url
from tests.ledger.tools import Books
from tests.support.bus import audit, fresh_workspace


@pytest.fixture(scope="package")
def database_url(session_folder):
    return sqlite_url(str(session_folder / "quality-ledger.db"))


@pytest.fixture(scope="package")
def service(session_folder, database_url):
    """A Redis of its own, since each audit scans past every key that other tests have left."""
    with running_service(session_folder / "quality", database_url=database_url) as running:
        yield running
    assert "Traceback" not in running.log_file.read_text()


@pytest.fixture
def books(service, database_url):
    """A workspace in which nothing happens in the background. It must be sound when the test ends."""
    sql = create_engine(database_url)
    with fresh_workspace(service, with_duties=False) as bus:
        yield Books(bus, database_url, sql)
        assert audit(bus) == []
    sql.dispose()

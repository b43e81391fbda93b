"""One real PostgreSQL for the whole test run, started on first use, with a new database for each use."""

import pytest

from devtools.postgres import Postgres, temporary_postgres


@pytest.fixture(scope="session")
def postgres():
    # Only a power cut needs fsync; a killed server loses nothing without it.
    with temporary_postgres({"fsync": "off"}) as url:
        yield Postgres(url)


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()

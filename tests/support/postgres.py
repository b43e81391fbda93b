"""One real PostgreSQL for the whole test run, started on first use, with a new database for each use."""

import secrets
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from devtools.postgres import temporary_postgres


class Postgres:
    def __init__(self, url):
        self._url = url

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._url.rpartition('/')[0]}/{name}"

    @contextmanager
    def stopped(self):
        """As in a crash: every connection to every database is cut."""
        with psycopg.connect(self._url) as connection:
            data = Path(connection.execute("SHOW data_directory").fetchone()[0])
        pg_ctl = Path(shlex.split((data / "postmaster.opts").read_text())[0]).with_name("pg_ctl")

        def control(*arguments):
            command = [pg_ctl, "--silent", f"--pgdata={data}", *arguments]
            subprocess.run(command, cwd=data.parent, user=data.stat().st_uid, check=True)

        control("stop", "--mode=immediate")
        try:
            yield
        finally:
            control("start", "--log=log")


@pytest.fixture(scope="session")
def postgres():
    # Only a power cut needs fsync; a killed server loses nothing without it.
    with temporary_postgres({"fsync": "off"}) as url:
        yield Postgres(url)


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()

"""Taskbus on each kind of ledger."""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.subject import Subject, running_taskbus
from devtools.postgres import temporary_postgres
from taskbus.ledger.database import sqlite_url

DATABASES = ("SQLite", "PostgreSQL")


@contextmanager
def taskbus_on(database: str) -> Iterator[tuple[Subject, str]]:
    """Also gives the ledger's URL."""
    if database == "SQLite":
        with running_taskbus() as taskbus:
            yield taskbus, sqlite_url(str(taskbus.service.data_dir / "ledger.sqlite"))
    else:
        with temporary_postgres() as url, running_taskbus(database_url=url) as taskbus:
            yield taskbus, url

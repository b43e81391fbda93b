"""What can only happen to a ledger on a server."""

import asyncio
import time
from types import SimpleNamespace

import psycopg
import pytest

from devtools.service import running_service
from taskbus.ledger import database
from taskbus.ledger.database import Ledger
from taskbus.ledger.schema import migrate
from taskbus.model.errors import SetupError, TaskbusError
from taskbus.service import ledger_reads
from tests.ledger.tools import finish
from tests.support.bus import fresh_workspace


def test_work_goes_on_while_the_ledger_is_down(postgres, postgres_url, folder):
    with (
        running_service(folder, database_url=postgres_url, ledger_backlog_mib=0.25) as service,
        fresh_workspace(service) as bus,
    ):
        bus.worker("ana")
        bus.task("shed")
        repeatable = finish(bus, "ana")
        bus.get("/tasks/shed/history")

        with postgres.stopped():
            bus.get("/tasks", status=503)
            bus.get("/tasks/shed", status=503)
            assert bus.task("shed")["payloadsOmitted"]
            bus.complete(repeatable, "done")

            draft, created = {"roles": ["keyer"], "batchId": "b", "workPackage": "x" * 20_000}, 0
            while (reply := bus.http.post("/tasks", json=draft)).status_code == 201 and created < 50:
                created += 1
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
            assert created > 5
            held = [finish(bus, "ana", number) for number in range(created)]
            assert bus.segment(held[-1]["segmentId"])["result"] == created - 1
            assert bus.http.get(f"{service.url}/readyz/redis").status_code == 200

        assert bus.get("/batches/b")["counts"]["completed"] == created
        for number, each in enumerate(held):
            assert len(bus.every(f"/tasks/{each['taskId']}/history")) == 5
            assert bus.segment(each["segmentId"])["result"] == number
        bus.task("after")
    log = service.log_file.read_text()
    assert "The ledger is unavailable" in log
    assert "Traceback" not in log


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement.format(name=connection.info.dbname))


def scalar(connection, statement):
    return connection.exec_driver_sql(statement).scalar()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
async def test_a_database_that_cannot_hold_all_text_is_refused(postgres_url, encoding):
    administer(postgres_url, f"CREATE DATABASE {{name}}_narrow ENCODING {encoding} TEMPLATE template0")
    ledger = Ledger(f"{postgres_url}_narrow")
    with pytest.raises(SetupError, match="UTF8"):
        await ledger.run(migrate)
    ledger.close()


async def test_the_servers_defaults_cannot_lose_a_commit_or_a_date(postgres_url):
    administer(postgres_url, "ALTER DATABASE {name} SET synchronous_commit = off")
    administer(postgres_url, "ALTER DATABASE {name} SET timezone = 'UTC-9'")
    ledger = Ledger(postgres_url)
    assert await ledger.run(scalar, "SHOW synchronous_commit") == "on"
    assert (await ledger.run(scalar, "SELECT '9999-12-31T23:59:59Z'::timestamptz")).year == 9999
    ledger.close()


async def test_a_frozen_relay_loses_its_lock(postgres_url, monkeypatch):
    monkeypatch.setattr(database, "ABANDONED_SECONDS", 0.2)
    ledger, locked = Ledger(postgres_url), []

    def freeze(connection):
        locked.append(scalar(connection, "SELECT pg_advisory_xact_lock(1)"))
        deadline = time.monotonic() + 5
        while len(locked) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)

    frozen = asyncio.create_task(ledger.run(freeze))
    while not locked:
        await asyncio.sleep(0.01)
    locked.append(await ledger.run(scalar, "SELECT pg_advisory_xact_lock(1)"))
    with pytest.raises(TaskbusError, match="unavailable"):
        await frozen
    ledger.close()


async def test_a_read_that_hangs_becomes_unavailable(postgres_url, monkeypatch):
    monkeypatch.setattr(ledger_reads, "_QUERY_SECONDS", 0.1)
    ledger = Ledger(postgres_url)
    call = SimpleNamespace(backends=SimpleNamespace(ledger=ledger), principal=SimpleNamespace(workspace="w"))
    with pytest.raises(TaskbusError, match="did not answer"):
        await ledger_reads.query_ledger(
            call, lambda connection, _: scalar(connection, "SELECT pg_sleep(0.5)")
        )
    ledger.close()

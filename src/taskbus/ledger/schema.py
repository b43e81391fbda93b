"""Brings a database to this release's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, select
from sqlalchemy.exc import ProgrammingError

from taskbus.ledger.tables import ledger_identity
from taskbus.model.errors import SetupError

VERSION_TABLE = "taskbus_schema_version"
_MIGRATION_LOCK = 0x7461736B627573  # "taskbus"


def migrate(connection: Connection) -> str:
    """One transaction, under a lock, so that hosts may start together. Returns the ledger's identity."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if is_sqlite else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
    )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise SetupError(f"The ledger was written by a newer release ({error}). Upgrade Taskbus.") from None
    except ProgrammingError as error:
        raise SetupError(
            f"Cannot create the ledger's tables: {error.orig}. Give Taskbus a database or schema of its own."
        ) from None
    identity: str = connection.execute(select(ledger_identity.c.id)).scalar_one()
    return identity

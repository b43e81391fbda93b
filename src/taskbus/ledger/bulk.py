"""Writes many rows in the way that each database takes fastest. SQLAlchemy's own handling of
parameters would cost more than the writes."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, Table

_encode = msgspec.json.Encoder().encode


def write_rows(
    connection: Connection, table: Table, rows: Collection[msgspec.Struct], on_conflict: str = ""
) -> None:
    """Each row's fields are the table's columns, in order."""
    if not rows:
        return
    names = next(iter(rows)).__struct_fields__
    columns = ", ".join(f'"{name}"' for name in names)
    if connection.dialect.name == "sqlite":
        statement = (
            f"INSERT INTO {table.name} ({columns}) VALUES ({', '.join('?' * len(names))}) {on_conflict}"
        )
        connection.exec_driver_sql(statement, list(map(msgspec.structs.astuple, rows)))
    else:
        source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table.name}, %s)"
        statement = f"INSERT INTO {table.name} ({columns}) {source} {on_conflict}"
        connection.exec_driver_sql(statement, (_encode(list(rows)).decode(),))


def upsert_clause(table: Table, *, fixed: Collection[str], kept_if_null: Collection[str]) -> str:
    """Updates every column of a known row, except its key and the `fixed` ones."""
    key = table.primary_key.columns.keys()
    assignments = [
        f"{name} = COALESCE(excluded.{name}, {table.name}.{name})"
        if name in kept_if_null
        else f"{name} = excluded.{name}"
        for name in table.columns.keys()  # noqa: SIM118
        if name not in key and name not in fixed
    ]
    return f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {', '.join(assignments)}"

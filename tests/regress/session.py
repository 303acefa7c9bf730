"""Runs statements on either server, and keeps each answer as the server's own text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psycopg2
from harness import connect
from psycopg2.extensions import TRANSACTION_STATUS_INTRANS, new_type, register_type, string_types
from psycopg2.extensions import cursor as Cursor

from regress.suite import Statement

Row = tuple[str | None, ...]

_CONTROLS_TRANSACTION = re.compile(r"(begin|start|commit|end|rollback|abort|savepoint|release)\b")


@dataclass(frozen=True)
class Outcome:
    state: str | None = None  # The SQLSTATE of an error.
    message: str = ""  # Of the error, or else the command tag.
    columns: list[tuple[str, int]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


@contextmanager
def new_database(dsn: str, name: str, seconds: int) -> Iterator[Cursor]:
    """A session in the suite's time zone, whose statements may each run for `seconds`."""
    with connect(dsn) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    options = f"-c TimeZone=America/Los_Angeles -c statement_timeout={seconds}s"
    with connect(f"{dsn} dbname={name} options='{options}'") as cursor:
        register_type(new_type(tuple(string_types), "TEXT", lambda text, _: text), cursor)
        yield cursor


def _ask(cursor: Cursor, sql: str, copy_data: str | None) -> Outcome:
    try:
        if re.match(r"(?i)copy\s", sql):
            cursor.copy_expert(sql, io.StringIO(copy_data))
            return Outcome(message="COPY")
        cursor.execute(sql)
    except psycopg2.Error as error:
        return Outcome(error.pgcode or "lost", error.diag.message_primary or str(error).strip())
    if cursor.description is None:
        return Outcome(message=cursor.statusmessage or "")
    columns = [(column.name, column.type_code) for column in cursor.description]
    return Outcome(None, cursor.statusmessage or "", columns, cursor.fetchall())


def run(cursor: Cursor, statement: Statement, prefix: str = "") -> Outcome:
    """An error in a transaction undoes only its statement, so the later ones still run."""
    in_block = cursor.connection.info.transaction_status == TRANSACTION_STATUS_INTRANS
    if not in_block or _CONTROLS_TRANSACTION.match(statement.outline):
        return _ask(cursor, prefix + statement.sql, statement.copy_data)
    cursor.execute("SAVEPOINT one_statement")
    outcome = _ask(cursor, prefix + statement.sql, statement.copy_data)
    with suppress(psycopg2.InterfaceError):
        cursor.execute(
            f"{'ROLLBACK TO one_statement;' if outcome.state else ''} RELEASE one_statement"
        )
    return outcome

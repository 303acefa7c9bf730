"""psycopg2: the simple protocol, with values as literals and results parsed from text."""

import io
import math
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import psycopg2
import psycopg2.errors
import psycopg2.extras
import pytest
from psycopg2.extensions import TRANSACTION_STATUS_IDLE, TRANSACTION_STATUS_INERROR
from psycopg2.extensions import connection as Connection

from clients.database import Database
from clients.kinds import KINDS


@pytest.fixture
def connection(database: Database) -> Iterator[Connection]:
    with closing(psycopg2.connect(database.url)) as opened:
        yield opened


def test_reads_every_type(shop: Database) -> None:
    with closing(psycopg2.connect(shop.url)) as connection:
        cursor = connection.cursor(cursor_factory=psycopg2.extras.RealDictCursor)
        cursor.execute("SELECT * FROM kinds ORDER BY id")
        values, nulls = cursor.fetchall()
        assert cursor.description
        exact = cursor.description[6]
    as_text = {name: str(KINDS[name]) for name in ("token", "host")}
    assert {**values, "bytes": bytes(values["bytes"])} == KINDS | as_text
    assert nulls == dict.fromkeys(KINDS) | {"id": 2}
    assert (exact.name, exact.type_code, exact.precision, exact.scale) == ("exact", 1700, 12, 3)


def test_sends_values_as_literals(connection: Connection) -> None:
    names = "flag", "big", "exact", "word", "day", "clock", "moment", "instant", "numbers", "words"
    sent = *(KINDS[name] for name in names), timedelta(-1, 5, 7), "it's \\", [[1], [2]], None
    cursor = connection.cursor()
    cursor.execute("SELECT " + ", ".join(["%s"] * len(sent)), sent)
    assert cursor.fetchall() == [sent]
    cursor.execute("SELECT %s, %s, %s, 2 IN %s", (b"\0\\", math.inf, Decimal("NaN"), (1, 2)))
    ((data, infinity, nan, found),) = cursor.fetchall()
    assert (bytes(data), infinity, nan.is_nan(), found) == (b"\0\\", math.inf, True, True)


def test_registers_a_composite_type(shop: Database) -> None:
    with closing(psycopg2.connect(shop.url)) as connection:
        psycopg2.extras.register_composite("address", connection)
        cursor = connection.cursor()
        cursor.execute("SELECT ship_to FROM orders WHERE id = 1")
        ((address,),) = cursor.fetchall()
    assert (address.street, address.zip) == ("High Street", 1001)


def test_begins_transactions_as_the_session_says(connection: Connection) -> None:
    connection.set_session(isolation_level="REPEATABLE READ", readonly=True)
    cursor = connection.cursor()
    cursor.execute("SHOW transaction_isolation")
    assert cursor.fetchall() == [("repeatable read",)]
    with pytest.raises(psycopg2.errors.ReadOnlySqlTransaction):
        cursor.execute("CREATE TABLE t (n int)")
    assert connection.get_transaction_status() == TRANSACTION_STATUS_INERROR
    connection.rollback()
    assert connection.get_transaction_status() == TRANSACTION_STATUS_IDLE


def test_named_cursors_interleave_and_one_outlives_the_commit(connection: Connection) -> None:
    held, plain = connection.cursor("held", withhold=True), connection.cursor("plain")
    for cursor in held, plain:
        cursor.execute("SELECT n FROM generate_series(1, %s) n ORDER BY n", (20_000,))
    assert held.fetchmany(2) == plain.fetchmany(2) == [(1,), (2,)]
    plain.scroll(10_000)
    assert plain.fetchone() == (10_003,)
    connection.commit()
    assert [n for (n,) in held] == list(range(3, 20_001))
    held.close()


def test_copies_and_inserts_in_batches(connection: Connection) -> None:
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE t (n int, word text)")
    cursor.copy_from(io.StringIO("1|a\n2|-\n"), "t", sep="|", null="-")
    insert = "INSERT INTO t VALUES %s RETURNING n"
    added = psycopg2.extras.execute_values(cursor, insert, [(3, "c,d"), (4, "")], fetch=True)
    assert sorted(added) == [(3,), (4,)]
    output = io.StringIO()
    cursor.copy_expert("COPY (SELECT * FROM t ORDER BY n) TO STDOUT WITH CSV HEADER", output)
    assert output.getvalue() == 'n,word\n1,a\n2,\n3,"c,d"\n4,""\n'


def test_gets_notices_and_the_fields_of_an_error(connection: Connection) -> None:
    cursor = connection.cursor()
    cursor.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (n int PRIMARY KEY)")
    assert connection.notices == ['NOTICE:  table "t" does not exist, skipping\n']
    with pytest.raises(psycopg2.errors.UniqueViolation) as raised:
        cursor.execute("INSERT INTO t VALUES (1), (1)")
    error = raised.value.diag
    assert error.message_detail == "Key (n)=(1) already exists."
    assert (error.schema_name, error.table_name, error.constraint_name) == ("public", "t", "t_pkey")


def test_reset_discards_the_state_of_the_session(connection: Connection) -> None:
    cursor = connection.cursor()
    cursor.execute("CREATE TEMP TABLE scratch (n int); SET TimeZone = 'Asia/Tokyo'")
    connection.commit()
    assert connection.get_parameter_status("TimeZone") == "Asia/Tokyo"
    connection.reset()
    assert connection.get_parameter_status("TimeZone") != "Asia/Tokyo"
    with pytest.raises(psycopg2.errors.UndefinedTable):
        connection.cursor().execute("SELECT * FROM scratch")

"""psycopg 3: the extended protocol, binary values, pipelines and prepared statements."""

import threading
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import psycopg
import psycopg_pool
import pytest
from psycopg import errors
from psycopg.rows import dict_row
from psycopg.types import TypeInfo
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.enum import EnumInfo, register_enum
from psycopg.types.json import Json, Jsonb

from clients.database import Database
from clients.kinds import KINDS

Connection = psycopg.Connection[tuple[Any, ...]]


@pytest.fixture
def connection(database: Database) -> Iterator[Connection]:
    with database.connect() as opened:
        yield opened


@pytest.mark.parametrize("binary", [False, True])
def test_reads_every_type(shop: Database, binary: bool) -> None:
    with shop.connect() as connection:
        cursor = connection.cursor(binary=binary, row_factory=dict_row)
        rows = cursor.execute("SELECT * FROM kinds ORDER BY id").fetchall()
    assert rows == [KINDS, dict.fromkeys(KINDS) | {"id": 2}]


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_writes_every_type(shop: Database, placeholder: str) -> None:
    sent = KINDS | {"document": Json(KINDS["document"]), "tree": Jsonb(KINDS["tree"])}
    with shop.connect() as connection:
        connection.execute("CREATE TEMP TABLE written (LIKE kinds)")
        insert = f"INSERT INTO written VALUES ({', '.join([placeholder] * len(sent))})"
        connection.execute(insert.encode(), list(sent.values()))
        assert connection.execute("TABLE written").fetchall() == [tuple(KINDS.values())]


def test_an_untyped_string_takes_its_type_from_the_context(shop: Database) -> None:
    query = "SELECT id FROM orders WHERE placed < %s AND status = %s AND id = ANY (%s) LIMIT %s"
    with shop.connect() as connection:
        assert connection.execute(query, ("2024-03-01", "paid", [2, 4], 5)).fetchall() == [(2,)]


def test_looks_up_types_by_name(shop: Database) -> None:
    with shop.connect() as connection:
        builtin = TypeInfo.fetch(connection, "timestamptz")
        status = EnumInfo.fetch(connection, "status")
        address = CompositeInfo.fetch(connection, "address")
        assert builtin and status and address
        assert (builtin.oid, builtin.array_oid) == (1184, 1185)
        assert list(status.labels) == ["new", "paid", "shipped"]
        assert TypeInfo.fetch(connection, "hstore") is None
        register_enum(status, connection)
        register_composite(address, connection)
        query = "SELECT status, ship_to FROM orders WHERE id = 1"
        ((label, place),) = connection.execute(query, binary=True).fetchall()
    assert (label.name, place.street, place.zip) == ("shipped", "High Street", 1001)


def test_a_pipeline_is_one_transaction_up_to_its_sync(connection: Connection) -> None:
    connection.execute("CREATE TABLE t (n int NOT NULL)")
    cursor = connection.cursor()
    cursor.executemany("INSERT INTO t VALUES (%s)", [(n,) for n in range(500)])
    assert cursor.rowcount == 500
    with pytest.raises(errors.NotNullViolation), connection.pipeline():
        for n in 1000, None, 1001:
            connection.execute("INSERT INTO t VALUES (%s)", (n,))
    with connection.pipeline():
        answers = [connection.execute("SELECT count(*) + %s FROM t", (n,)) for n in range(3)]
    assert [answer.fetchone() for answer in answers] == [(500,), (501,), (502,)]


def test_prepared_statements_follow_changes(connection: Connection, database: Database) -> None:
    connection.execute("CREATE TABLE t AS SELECT 1 AS n")
    query = "SELECT * FROM t WHERE n = %s"
    for _ in range(8):  # It prepares the sixth.
        assert connection.execute(query, (1,)).fetchall() == [(1,)]
    prepared = "SELECT statement, parameter_types::text FROM pg_prepared_statements"
    assert connection.execute(prepared).fetchall() == [(query % "$1", "{smallint}")]
    database.execute("ALTER TABLE t ADD word text")
    with pytest.raises(errors.FeatureNotSupported):
        connection.execute(query, (1,))
    connection.autocommit = False
    connection.execute("SELECT 1")
    connection.rollback()
    assert connection.execute(prepared).fetchall() == []
    assert connection.execute(query, (1,)).fetchall() == [(1, None)]


def test_a_server_cursor_takes_parameters_and_moves(connection: Connection) -> None:
    with connection.transaction(), connection.cursor("numbers", binary=True) as cursor:
        cursor.execute("SELECT n, n * %s AS half FROM generate_series(1, 50) n", (Decimal("0.5"),))
        assert [(c.name, c.type_code) for c in cursor.description or ()] == [
            ("n", 23),
            ("half", 1700),
        ]
        cursor.scroll(46)
        assert cursor.fetchone() == (47, Decimal("23.5"))
        assert [n for n, _ in cursor] == [48, 49, 50]


def test_streams_rows_one_by_one(connection: Connection) -> None:
    rows = connection.cursor().stream("SELECT generate_series(1, %s::int)", (20_000,))
    assert sum(n for (n,) in rows) == 200_010_000


def test_a_nested_transaction_is_a_savepoint(connection: Connection) -> None:
    with connection.transaction():
        connection.execute("CREATE TABLE t AS SELECT 1 AS n")
        with pytest.raises(errors.DivisionByZero), connection.transaction():
            connection.execute("INSERT INTO t VALUES (2)")
            connection.execute("SELECT 1 / 0")
    assert connection.execute("TABLE t").fetchall() == [(1,)]


def test_copies_binary_rows_cut_anywhere(shop: Database) -> None:
    with shop.connect() as connection:
        cursor = connection.execute("CREATE TEMP TABLE written (LIKE kinds)")
        with cursor.copy("COPY kinds TO STDOUT (FORMAT binary)") as copy:
            data = b"".join(copy)
        with cursor.copy("COPY written FROM STDIN (FORMAT binary)") as copy:
            for start in range(0, len(data), 7):
                copy.write(data[start : start + 7])
        assert cursor.rowcount == 2
        types = [column.type_code for column in cursor.execute("TABLE kinds").description or ()]
        with cursor.copy("COPY (TABLE written ORDER BY id LIMIT 1) TO STDOUT BINARY") as copy:
            copy.set_types(types)
            assert list(copy.rows()) == [tuple(KINDS.values())]


def test_a_copy_that_the_client_gives_up_adds_nothing(connection: Connection) -> None:
    cursor = connection.execute("CREATE TABLE t (n int)")
    with pytest.raises(KeyError), cursor.copy("COPY t FROM STDIN") as copy:
        copy.write_row((1,))
        raise KeyError
    assert connection.execute("SELECT count(*) FROM t").fetchall() == [(0,)]


def test_cancels_a_query(connection: Connection) -> None:
    over = threading.Event()

    def cancel() -> None:
        while not over.wait(0.05):
            connection.cancel_safe()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    try:
        with pytest.raises(errors.QueryCanceled):
            connection.execute("SELECT pg_sleep(200)")
    finally:
        over.set()
        canceller.join()
    assert connection.execute("SELECT 7").fetchall() == [(7,)]


def test_a_client_that_asks_for_a_newer_protocol_gets_ours(server: Database) -> None:
    with psycopg.connect(server.url, max_protocol_version="3.2") as connection:
        assert connection.info.full_protocol_version == 30000
        assert connection.info.server_version // 10000 == 15
        assert connection.execute("SELECT 7").fetchall() == [(7,)]


def test_talks_in_another_encoding(server: Database) -> None:
    with psycopg.connect(server.url, client_encoding="LATIN1") as connection:
        cursor = connection.execute("SELECT upper(%s), octet_length('é')", ("é",))
        assert cursor.fetchall() == [("É", 2)]
        assert cursor.pgresult and cursor.pgresult.get_value(0, 0) == b"\xc9"


def test_a_pool_checks_and_reuses_its_connection(server: Database) -> None:
    check = psycopg_pool.ConnectionPool.check_connection
    with psycopg_pool.ConnectionPool(server.url, min_size=1, check=check) as pool:
        pids = set()
        for _ in range(3):
            with pool.connection() as connection:
                pids |= {*connection.execute("SELECT pg_backend_pid()").fetchall()}
                reported = connection.info.backend_pid
    assert pids == {(reported,)}

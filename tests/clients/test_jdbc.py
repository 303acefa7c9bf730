"""pgjdbc, Debian's and the newest: statements, transactions, cursors and results."""

from collections.abc import Iterator
from typing import Any

import pytest

from clients import jdbc
from clients.database import Database
from clients.jdbc import execute, fails_with, java, prepare, query, read

# The driver names a statement at its fifth execution, and asks for binary columns at the sixth.
EXECUTIONS = 8


@pytest.fixture(params=jdbc.DRIVERS)
def connection(request: pytest.FixtureRequest, shop: Database) -> Iterator[Any]:
    with jdbc.connect(shop, request.param) as opened:
        yield opened


def test_values_stay_the_same_when_columns_turn_binary(connection: Any) -> None:
    statement = prepare(connection, "SELECT * FROM kinds WHERE id = ?", 1)
    expected = {
        "flag": "True",
        "small": "-32768",
        "big": "9007199254740993",
        "single": "1.5",
        "wide": "0.1",
        "exact": "-12345.678",
        "word": "żółw 🐢",
        "padded": "ab  ",
        "day": "2024-02-29",
        "moment": "2024-02-29 13:14:15.123456",
        "instant": "2024-02-29 11:14:15.0",
        "token": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "tree": '{"b": null}',
        "host": "192.0.2.1",
    }
    for _ in range(EXECUTIONS):
        result = statement.executeQuery()
        assert result.next()
        found = {name: str(result.getObject(name)) for name in expected}
        assert found | {"flag": str(result.getBoolean("flag"))} == expected
        assert bytes(result.getBytes("bytes")) == b"\x00\xff\x10"
        assert str(result.getObject("clock", java("java.time.LocalTime"))) == "13:14:15.500"
        assert result.getObject("span").getHours() == 4
        assert list(result.getArray("numbers").getArray()) == [1, None, 3]
        assert list(result.getArray("words").getArray()) == ["a b", "c"]


def test_sends_parameters_as_text_and_binary(connection: Any) -> None:
    parameters = {
        "flag = ?": True,
        "small = ?": java("java.lang.Short")(-32768),
        "big = ?": 9007199254740993,
        "single = ?": java("java.lang.Float")(1.5),
        "exact = ?": java("java.math.BigDecimal")("-12345.678"),
        "padded = ?": "ab",
        "day = ?": java("java.sql.Date").valueOf("2024-02-29"),
        "moment = ?": java("java.sql.Timestamp").valueOf("2024-02-29 13:14:15.123456"),
        "instant = ?": java("java.time.OffsetDateTime").parse("2024-02-29T20:14:15+09:00"),
        "token = ?": java("java.util.UUID").fromString("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        "tree ?? ?": "b",
        "words = ?": connection.createArrayOf("text", ["a b", "c"]),
        "id = ANY (?)": java("java.lang.Integer")[:]([1, 5]),
        "word IS DISTINCT FROM ?": None,
    }
    sql = "SELECT id FROM kinds WHERE " + " AND ".join(parameters)
    statement = prepare(connection, sql, *parameters.values())
    for _ in range(EXECUTIONS):
        assert read(statement.executeQuery()) == [("1",)]


def test_describes_a_statement_before_it_runs(connection: Any) -> None:
    statement = connection.prepareStatement(
        """SELECT c.id AS key, name, unit_price, quantity * 2, status
           FROM customer c, order_line, orders WHERE joined > ? AND unit_price < ? LIMIT ?"""
    )
    parameters, columns = statement.getParameterMetaData(), statement.getMetaData()
    assert [parameters.getParameterTypeName(i) for i in (1, 2, 3)] == ["date", "numeric", "int8"]
    calls = (
        "getBaseTableName",
        "getBaseColumnName",
        "getColumnTypeName",
        "getPrecision",
        "isNullable",
    )
    assert [tuple(getattr(columns, call)(i) for call in calls) for i in range(1, 5)] == [
        ("customer", "id", "serial", 10, 0),
        ("customer", "name", "varchar", 40, 0),
        ("order_line", "unit_price", "numeric", 7, 0),
        ("", "", "int4", 10, 2),
    ]
    assert columns.getColumnTypeName(5) == "status"


@pytest.mark.parametrize("version", jdbc.DRIVERS)
@pytest.mark.parametrize("options", ["", "reWriteBatchedInserts=true", "preferQueryMode=simple"])
def test_inserts_a_batch(database: Database, version: str, options: str) -> None:
    with jdbc.connect(database, version, options) as connection:
        execute(connection, "CREATE TABLE t (n int PRIMARY KEY, at timestamp)")
        connection.setAutoCommit(False)
        insert = connection.prepareStatement("INSERT INTO t VALUES (?, ?)")
        for n in range(1000):
            insert.setInt(1, n)
            insert.setTimestamp(2, java("java.sql.Timestamp")(n * 1000) if n % 2 else None)
            insert.addBatch()
        assert len(insert.executeBatch()) == 1000
        connection.commit()
        insert.addBatch()
        with fails_with("23505"):
            insert.executeBatch()
    totals = "SELECT count(*), count(at), max(at)::text FROM t"
    assert database.rows(totals) == [(1000, 500, "1970-01-01 00:16:39")]


def test_returns_generated_keys(connection: Any) -> None:
    execute(connection, "CREATE TEMP TABLE t (id serial, word text)")
    wanted = java("java.sql.Statement").RETURN_GENERATED_KEYS
    insert = connection.prepareStatement("INSERT INTO t (word) VALUES (?)", wanted)
    for word in "ab":
        insert.setString(1, word)
        insert.addBatch()
    assert list(insert.executeBatch()) == [1, 1]
    assert read(insert.getGeneratedKeys()) == [("1", "a"), ("2", "b")]


def test_fetches_two_results_in_steps(connection: Any) -> None:
    connection.setAutoCommit(False)
    results = []
    for order in "ASC", "DESC":
        statement = prepare(connection, f"SELECT generate_series(1, 2000) ORDER BY 1 {order}")
        statement.setFetchSize(70)
        results.append(statement.executeQuery())
    for n in range(1, 2001):
        assert [r.next() and r.getInt(1) for r in results] == [n, 2001 - n]
    assert not any(result.next() for result in results)
    limited = prepare(connection, "SELECT id FROM orders ORDER BY id")
    limited.setMaxRows(2)
    assert read(limited.executeQuery()) == [("1",), ("2",)]


def test_controls_transactions(connection: Any) -> None:
    assert connection.isValid(0)
    assert connection.getTransactionIsolation() == connection.TRANSACTION_READ_COMMITTED
    connection.setTransactionIsolation(connection.TRANSACTION_SERIALIZABLE)
    assert connection.getTransactionIsolation() == connection.TRANSACTION_SERIALIZABLE
    connection.setAutoCommit(False)
    savepoint = connection.setSavepoint()
    execute(connection, "DELETE FROM kinds")
    connection.rollback(savepoint)
    assert query(connection, "SELECT count(*) FROM kinds") == [("2",)]
    connection.rollback()
    connection.setReadOnly(True)
    with fails_with("25006"):
        execute(connection, "DELETE FROM kinds")


def test_sets_the_schema_and_its_name(connection: Any) -> None:
    connection.setSchema("archive")
    connection.setClientInfo("ApplicationName", "reports")
    assert connection.getSchema() == "archive"
    assert connection.getClientInfo("ApplicationName") == "reports"


def test_prepares_again_when_a_table_has_changed(connection: Any) -> None:
    execute(connection, "CREATE TEMP TABLE t AS SELECT 1 AS n")
    statement = prepare(connection, "SELECT * FROM t")
    for _ in range(EXECUTIONS):
        assert read(statement.executeQuery()) == [("1",)]
    execute(connection, "ALTER TABLE t ADD word text DEFAULT 'new'")
    # The driver knows this error by the routine that it names, and tries again.
    assert read(statement.executeQuery()) == [("1", "new")]


def test_updates_through_a_result(connection: Any) -> None:
    execute(connection, "CREATE TEMP TABLE t (id int PRIMARY KEY, word text)")
    execute(connection, "INSERT INTO t VALUES (1, 'old'), (2, 'old')")
    kind = java("java.sql.ResultSet")
    statement = connection.createStatement(kind.TYPE_SCROLL_INSENSITIVE, kind.CONCUR_UPDATABLE)
    result = statement.executeQuery("SELECT * FROM t ORDER BY id")
    result.last()
    result.updateString("word", "new")
    result.updateRow()
    assert query(connection, "TABLE t ORDER BY id") == [("1", "old"), ("2", "new")]


def test_calls_a_function_and_expands_escapes(connection: Any) -> None:
    call = connection.prepareCall("{? = call with_tax(?)}")
    call.registerOutParameter(1, java("java.sql.Types").NUMERIC)
    call.setInt(2, 100)
    call.execute()
    assert str(call.getBigDecimal(1)) == "119.00"
    escapes = """SELECT {fn dayname(joined)}, {fn timestampadd(SQL_TSI_DAY, 1, joined)},
                   {fn truncate(2.57, 1)} FROM customer WHERE joined > {d '2024-01-01'}"""
    assert query(connection, escapes) == [("Thursday ", "2024-03-01 00:00:00", "2.5")]


def test_a_timeout_cancels_the_query(connection: Any) -> None:
    statement = prepare(connection, "SELECT pg_sleep(200)")
    statement.setQueryTimeout(1)
    with fails_with("57014"):
        statement.execute()
    assert connection.isValid(0)


def test_copies(connection: Any) -> None:
    execute(connection, "CREATE TEMP TABLE t (n int, word text)")
    copy, output = connection.getCopyAPI(), java("java.io.StringWriter")()
    assert copy.copyIn("COPY t FROM STDIN CSV", java("java.io.StringReader")("2,b\n1,\n")) == 2
    assert copy.copyOut("COPY (TABLE t ORDER BY n) TO STDOUT", output) == 2
    assert str(output) == "1\t\\N\n2\tb\n"

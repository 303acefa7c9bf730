"""psqlODBC, through pyodbc. It carries Excel's MS Query and older versions of Tableau."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from decimal import Decimal
from typing import Any

import pyodbc
import pytest

from clients.database import Database
from clients.kinds import KINDS

pyodbc.pooling = False


@contextmanager
def odbc(database: Database, options: str = "") -> Iterator[Any]:
    """Gives a connection with autocommit off."""
    address = (
        f"Driver=PostgreSQL Unicode;Server={database.host};Port={database.port};CommLog=0;"
        f"Database={database.name};UID={database.user};PWD={database.password};{options}"
    )
    with closing(pyodbc.connect(address)) as connection:
        yield connection


def rows(cursor: Any) -> list[tuple[Any, ...]]:
    return [tuple(row) for row in cursor]


def test_reads_values_and_sends_them_back(shop: Database) -> None:
    names = "flag", "small", "big", "wide", "exact", "word", "padded", "bytes", "day", "moment"
    values = tuple(KINDS[name] for name in names)
    query = f"SELECT {', '.join(names)} FROM kinds WHERE {' = ? AND '.join(names)} = ?"
    with odbc(shop, "BoolsAsChar=0") as connection:
        assert connection.getinfo(pyodbc.SQL_DBMS_VER).startswith("15.")
        assert connection.getinfo(pyodbc.SQL_MAX_COLUMN_NAME_LEN) == 63
        cursor = connection.cursor()
        for _ in range(2):
            assert rows(cursor.execute(query, values)) == [values]


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        ("tables", {"schema": "public"}, "revenue"),
        ("tables", {"schema": "archive", "tableType": "TABLE"}, "Returned Line"),
        ("columns", {"table": "kinds"}, "timestamptz"),
        ("columns", {"table": "customer"}, "nextval('customer_id_seq'::regclass)"),
        ("columns", {"table": "product"}, "price"),
        ("columns", {"table": "revenue"}, "total"),
        ("columns", {"table": "pg_namespace", "schema": "pg_catalog"}, "nspname"),
        ("primaryKeys", {"table": "order_line"}, "order_line_pkey"),
        ("foreignKeys", {"table": "order_line"}, "of_a_line"),
        ("foreignKeys", {"foreignTable": "order_line"}, "order_line_product_id_fkey"),
        ("statistics", {"table": "orders"}, "orders_by_time"),
        ("statistics", {"table": "customer", "unique": True}, "lower(email)"),
        ("procedures", {"schema": "public"}, "with_tax"),
        ("procedureColumns", {"procedure": "orders_of"}, "placed"),
        ("getTypeInfo", {}, "int8"),
    ],
)
def test_catalog_functions_find_what_postgresql_has(
    shop: Database, postgres_shop: Database, function: str, arguments: Any, expected: str
) -> None:
    def call(database: Database) -> list[tuple[Any, ...]]:
        with odbc(database) as connection:
            cursor = getattr(connection.cursor(), function)(**arguments)
            # A table's oid, and a user's type's, differ from server to server.
            oids = {"table oid", "field_type"}
            kept = [i for i, column in enumerate(cursor.description) if column[0] not in oids]
            return [tuple(row[i] for i in kept) for row in cursor]

    ours = call(shop)
    assert any(expected in row for row in ours)
    assert ours == call(postgres_shop)


def test_describes_a_result(shop: Database) -> None:
    with odbc(shop) as connection:
        cursor = connection.execute("SELECT name, unit_price, email FROM customer, order_line")
        assert [(c[0], c[1], c[4], c[5], c[6]) for c in cursor.description[:2]] == [
            ("name", str, 40, 0, False),
            ("unit_price", Decimal, 7, 2, False),
        ]
        assert cursor.description[2][6], "email may be NULL"


def test_a_failed_statement_leaves_the_transaction_going(database: Database) -> None:
    with odbc(database) as connection:  # The driver puts a savepoint before each statement.
        cursor = connection.execute("CREATE TABLE t (n int PRIMARY KEY, word varchar(10))")
        cursor.fast_executemany = True
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(n, f"w{n}") for n in range(250)])
        with pytest.raises(pyodbc.IntegrityError, match="23505"):
            cursor.execute("INSERT INTO t VALUES (7)")
        assert cursor.execute("UPDATE t SET word = ? WHERE n < ?", None, 50).rowcount == 50
        connection.commit()
    assert database.rows("SELECT count(*), count(word) FROM t") == [(250, 200)]


def test_fetches_two_results_through_cursors(server: Database) -> None:
    query = "SELECT n FROM generate_series(1, 10000) n WHERE n > ? ORDER BY n"
    with odbc(server, "UseDeclareFetch=1;Fetch=2048") as connection:
        first, second = connection.execute(query, 0), connection.execute(query, 5000)
        assert (first.fetchval(), second.fetchval()) == (1, 5001)
        connection.commit()
        assert rows(first) == [(n,) for n in range(2, 10_001)]
        assert len(rows(second)) == 4999


def test_escapes(shop: Database) -> None:
    query = """SELECT {fn ucase(name)}, {fn year(joined)}, {fn locate('o', name)},
                 CAST({fn timestampadd(SQL_TSI_MONTH, 12, joined)} AS date),
                 {fn ifnull(country, '?')}
               FROM {oj customer c LEFT OUTER JOIN orders o ON c.id = o.customer_id}
               WHERE joined > {d '2024-01-01'}"""
    with odbc(shop) as connection:
        assert rows(connection.execute(query)) == [("NOOR", 2024, 2, date(2025, 2, 28), "?")]
        assert connection.execute("{call with_tax(?, 0.1)}", Decimal(10)).fetchval() == 11

"""ADBC, which reads a query by binary COPY into Arrow, and knows types by their pg_proc rows."""

from datetime import date
from typing import Any

import pyarrow
from adbc_driver_postgresql import dbapi

from clients.database import Database
from clients.kinds import KINDS


def test_reads_every_type_as_from_postgresql(shop: Database, postgres_shop: Database) -> None:
    def read(database: Database) -> Any:
        with dbapi.connect(database.url) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT * FROM kinds JOIN orders USING (id) ORDER BY id")
            return cursor.fetch_arrow_table()

    ours = read(shop)
    first = ours.to_pylist()[0]
    for name in "flag", "small", "big", "wide", "word", "bytes", "day", "instant", "numbers":
        assert first[name] == KINDS[name]
    assert ours.equals(read(postgres_shop))


def test_ingests_a_table_and_queries_it_with_parameters(database: Database) -> None:
    count = 100_000
    days = [date(2024, 1, 1 + n % 31) for n in range(count)]
    words = [f"w{n % 9}" if n % 4 else None for n in range(count)]
    table = pyarrow.table({"n": range(count), "word": words, "day": days})
    with dbapi.connect(database.url) as connection, connection.cursor() as cursor:
        assert cursor.adbc_ingest("arrow", table) == count
        connection.commit()
        cursor.execute("SELECT * FROM arrow ORDER BY n")
        assert cursor.fetch_arrow_table().equals(table)
        cursor.execute("SELECT day FROM arrow WHERE n < $1 AND word = $2", (10, "w3"))
        assert cursor.fetchall() == [(date(2024, 1, 4),)]


def test_lists_the_objects_that_postgresql_has(shop: Database, postgres_shop: Database) -> None:
    def describe(database: Database) -> dict[str, Any]:
        with dbapi.connect(database.url) as connection:
            objects = connection.adbc_get_objects(
                catalog_filter=database.name, db_schema_filter="public"
            )
            (catalog,) = objects.read_all().to_pylist()
            (schema,) = catalog["catalog_db_schemas"]
            return {
                table["table_name"]: (
                    table["table_type"],
                    sorted(table["table_columns"], key=lambda column: column["ordinal_position"]),
                    sorted(table["table_constraints"], key=lambda key: key["constraint_name"]),
                    connection.adbc_get_table_schema(table["table_name"]),
                )
                for table in schema["db_schema_tables"]
            }

    ours = describe(shop)
    kind, _, keys, schema = ours["orders"]
    assert (kind, schema.field("id").type) == ("table", pyarrow.int64())
    assert [key["constraint_type"] for key in keys] == ["FOREIGN KEY", "PRIMARY KEY"]
    assert ours == describe(postgres_shop)


def test_reports_the_version_and_statistics(database: Database) -> None:
    database.execute(
        "CREATE TABLE t AS SELECT n % 5 AS n FROM generate_series(1, 100) n; ANALYZE t"
    )
    with dbapi.connect(database.url) as connection:
        assert connection.adbc_get_info()["vendor_version"].startswith("15")
        statistics = connection.adbc_get_statistics(
            db_schema_filter="public", table_name_filter="t"
        )
        (catalog,) = statistics.read_all().to_pylist()
    (schema,) = catalog["catalog_db_schemas"]
    found = {row["statistic_key"]: row["statistic_value"] for row in schema["db_schema_statistics"]}
    distinct_count, null_count, row_count = 1, 5, 6
    assert (found[distinct_count], found[null_count], found[row_count]) == (5, 0, 100)

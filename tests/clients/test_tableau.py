"""An imitation of Tableau, through its driver, pgjdbc."""

from collections.abc import Iterator
from typing import Any

import pytest

from clients import jdbc
from clients.database import Database
from clients.jdbc import execute, query


@pytest.fixture
def connection(shop: Database) -> Iterator[Any]:
    with jdbc.connect(shop) as opened:
        execute(opened, "SET client_min_messages TO 'warning'", "SET client_encoding TO 'UTF8'")
        execute(opened, "SET extra_float_digits = 2", "SET TIMEZONE TO 'UTC'")
        yield opened


def test_its_probes_find_temporary_tables(connection: Any) -> None:
    assert query(connection, 'show "lc_collate"') == [("C.UTF-8",)]
    probe = '"#Tableau_7_Connect_Check"'
    for create in (
        f'SELECT * INTO TEMPORARY TABLE {probe} FROM (SELECT 1 AS "COL") AS "CHECKTEMP" LIMIT 1',
        f'CREATE LOCAL TEMPORARY TABLE {probe} ("COL" INTEGER) ON COMMIT PRESERVE ROWS',
    ):
        execute(connection, create, f'INSERT INTO {probe} ("COL") VALUES (1)')
        assert query(connection, f'SELECT "COL" FROM {probe} GROUP BY 1') == [("1",)]
        execute(connection, f"DROP TABLE {probe}")


def test_keeps_a_group_in_an_indexed_temporary_table(connection: Any) -> None:
    group = '"#Tableau_7_Group"'
    execute(
        connection,
        f'CREATE LOCAL TEMPORARY TABLE {group} ("Country (group)" TEXT, "country" CHAR(2))',
        f"INSERT INTO {group} VALUES ('Europe', 'DE'), ('Europe', 'GB'), ('Unknown', NULL)",
        f'CREATE INDEX "_tidx_#Tableau_7_Group" ON {group} ("country")',
    )
    sheet = f"""SELECT "g"."Country (group)", COUNT(1) AS "cnt:customer:ok"
      FROM "public"."customer" "customer" INNER JOIN {group} "g"
        ON ("customer"."country" IS NOT DISTINCT FROM "g"."country") GROUP BY 1 ORDER BY 1"""
    assert query(connection, sheet) == [("Europe", "2"), ("Unknown", "1")]


def test_cuts_dates_into_parts(connection: Any) -> None:
    sheet = """SELECT
        CAST(TRUNC(EXTRACT(QUARTER FROM "orders"."placed")) AS INTEGER) AS "qr:placed:ok",
        (CAST(DATE_TRUNC('DAY', CAST("orders"."placed" AS TIMESTAMP)) AS DATE)
          + (-EXTRACT(DOW FROM "orders"."placed") * INTERVAL '1 DAY')) AS "twk:placed:ok",
        SUM(CAST("order_line"."quantity" AS BIGINT)) AS "sum:quantity:ok"
      FROM "public"."orders" "orders"
        LEFT JOIN "public"."order_line" "order_line" ON ("orders"."id" = "order_line"."order_id")
      GROUP BY 1, 2 ORDER BY 2 ASC NULLS FIRST"""
    assert query(connection, sheet) == [
        ("1", "2024-01-07 00:00:00", "5"),
        ("1", "2024-02-11 00:00:00", "12"),
        ("3", "2024-06-30 00:00:00", "1"),
    ]


def test_a_grand_total_of_no_rows_is_no_row(connection: Any) -> None:
    total = """SELECT SUM("total") AS "sum:total:ok",
        PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY "quantity")
      FROM "public"."order_line" WHERE "line" = ? HAVING (COUNT(1) > 0)"""
    assert query(connection, total, 1) == [("621.00", "1.5")]
    assert query(connection, total, 9) == []

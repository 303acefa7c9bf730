"""An imitation of Grafana: its query builder's look-ups, and a panel's time series."""

from decimal import Decimal

import pytest

from clients.database import Database

# The entries of search_path, one by one.
SEARCHED = """SELECT CASE WHEN trim(path[i]) = '"$user"' THEN user ELSE trim(path[i]) END
  FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                       array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i,
    string_to_array(current_setting('search_path'), ',') path"""


def test_checks_the_version_and_extensions(shop: Database) -> None:
    assert shop.value("SELECT current_setting('server_version_num')::int / 10000 AS version") == 15
    assert shop.rows("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'") == []


def test_lists_tables_and_qualifies_those_off_the_search_path(shop: Database) -> None:
    tables = f"""SELECT CASE WHEN quote_ident(table_schema) IN ({SEARCHED})
        THEN quote_ident(table_name)
        ELSE quote_ident(table_schema) || '.' || quote_ident(table_name)
      END AS "table"
      FROM information_schema.tables
      WHERE table_schema IN (SELECT schema_name FROM information_schema.schemata
                             WHERE schema_name NOT IN ('information_schema', 'pg_catalog', 'sys'))
      ORDER BY 1"""
    assert [name for (name,) in shop.rows(tables)] == [
        'archive."Returned Line"',
        *("customer", "kinds", "order_line", "orders", "product", "revenue"),
    ]


@pytest.mark.parametrize(
    ("table", "last"),
    [
        ("customer", ("joined", "date")),
        ('archive."Returned Line"', ('"Reason"', "character varying")),
    ],
)
def test_lists_the_columns_of_a_table(shop: Database, table: str, last: tuple[str, str]) -> None:
    parts = f"parse_ident('{table}')"
    columns = f"""SELECT quote_ident(column_name) AS "column", data_type AS "type"
      FROM information_schema.columns
      WHERE CASE WHEN array_length({parts}, 1) = 2
        THEN table_schema = ({parts})[1] AND table_name = ({parts})[2]
        ELSE table_name = ({parts})[1] AND quote_ident(table_schema) IN ({SEARCHED}) END
      ORDER BY ordinal_position"""
    assert shop.rows(columns)[-1] == last


def test_buckets_a_time_range(shop: Database) -> None:
    panel = """SELECT floor(extract(epoch from placed) / 604800) * 604800 AS "time", count(*)
      FROM orders WHERE placed BETWEEN '2024-01-10T09:29:59.999999999Z' AND '2024-06-30T23:59:59.9Z'
      GROUP BY 1 ORDER BY time"""
    assert shop.rows(panel) == [(Decimal(1704326400), 1), (Decimal(1707350400), 2)]

"""An imitation of Metabase, through its driver, pgjdbc: its sync, and its questions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pytest

from clients import jdbc
from clients.database import Database
from clients.jdbc import query

TABLES = """SELECT n.nspname AS "schema", c.relname AS "name",
    CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'OTHER' END AS "type",
    d.description, stat.n_live_tup IS NOT NULL
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON c.relnamespace = n.oid
  LEFT JOIN pg_catalog.pg_description d
    ON c.oid = d.objoid AND d.objsubid = '0' AND d.classoid = 'pg_class'::regclass
  LEFT JOIN pg_stat_user_tables stat ON n.nspname = stat.schemaname AND c.relname = stat.relname
  WHERE n.nspname !~ '^pg_' AND n.nspname IN (?, ?) AND c.relkind IN ('r', 'p', 'v', 'f', 'm')
  ORDER BY "type", "schema", "name" """
PRIVILEGES = """WITH readable AS (
    SELECT schemaname, tablename AS name FROM pg_catalog.pg_tables
    UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
    UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews)
  SELECT NULL AS role, schemaname AS schema, name AS table,
    pg_catalog.has_any_column_privilege(current_user, '"' || schemaname || '"."' || name || '"',
                                        'select') AS select,
    pg_catalog.has_table_privilege(current_user, '"' || schemaname || '"."' || name || '"',
                                   'delete') AS delete
  FROM readable WHERE schemaname IN (?, ?)
    AND pg_catalog.has_schema_privilege(current_user, schemaname, 'usage') ORDER BY 2, 3"""
FIELDS = """SELECT c.table_name, c.column_name, c.udt_name, c.ordinal_position - 1,
    pk.column_name IS NOT NULL AS "pk?",
    col_description(CAST(CAST(format('%I.%I', CAST(c.table_schema AS text),
                                     CAST(c.table_name AS text)) AS regclass) AS oid),
                    c.ordinal_position),
    (column_default IS NULL OR lower(column_default) = 'null') AND is_nullable = 'NO',
    column_default LIKE '%nextval(%' OR is_identity <> 'NO', is_generated <> 'NEVER'
  FROM information_schema.columns c
  LEFT JOIN (SELECT tc.table_schema, tc.table_name, kc.column_name
             FROM information_schema.table_constraints tc
             JOIN information_schema.key_column_usage kc
               USING (constraint_name, table_schema, table_name)
             WHERE tc.constraint_type = 'PRIMARY KEY') pk
    USING (table_schema, table_name, column_name)
  WHERE c.table_schema IN (?, ?) ORDER BY 1, 4"""
FOREIGN_KEYS = """SELECT many.relname, many_column.attname, one.relname, one_column.attname
  FROM pg_constraint c
  JOIN pg_class many ON c.conrelid = many.oid JOIN pg_class one ON c.confrelid = one.oid
  JOIN pg_namespace n ON c.connamespace = n.oid
  JOIN pg_attribute many_column ON c.conrelid = many_column.attrelid
  JOIN pg_attribute one_column ON c.confrelid = one_column.attrelid
  WHERE c.contype = 'f'::char AND many_column.attnum = ANY (c.conkey)
    AND one_column.attnum = ANY (c.confkey) AND n.nspname IN (?, ?) ORDER BY 1, 2, 4"""
INDEXES = """SELECT name, trim(BOTH '"' FROM pg_catalog.pg_get_indexdef(index, position, false))
  FROM (SELECT t.relname AS name, i.indexrelid AS index,
          (information_schema._pg_expandarray(i.indkey)).n AS position
        FROM pg_catalog.pg_class t JOIN pg_catalog.pg_namespace n ON t.relnamespace = n.oid
        JOIN pg_catalog.pg_index i ON t.oid = i.indrelid
        WHERE pg_catalog.pg_get_expr(i.indpred, i.indrelid) IS NULL AND n.nspname IN (?, ?)) keys
  WHERE position = 1 ORDER BY 1, 2"""
ENUMS = """SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
  WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum) AND nspname IN (?, ?)"""


@pytest.fixture
def connection(shop: Database) -> Iterator[Any]:
    with jdbc.connect(shop, options="readOnly=true") as opened:
        yield opened


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        pytest.param(TABLES, ("public", "customer", "TABLE", "People who buy", "t"), id="tables"),
        pytest.param(PRIVILEGES, (None, "archive", "Returned Line", "t", "t"), id="privileges"),
        pytest.param(FIELDS, ("product", "id", "int4", "0", "t", None, "t", "t", "f"), id="fields"),
        pytest.param(FOREIGN_KEYS, ("orders", "customer_id", "customer", "id"), id="foreign keys"),
        pytest.param(INDEXES, ("orders", "placed"), id="indexes"),
        pytest.param(ENUMS, ("public", "status"), id="enums"),
    ],
)
def test_its_sync_finds_what_postgresql_has(
    connection: Any, postgres_shop: Database, sql: str, expected: jdbc.Row
) -> None:
    ours = query(connection, sql, "public", "archive")
    assert expected in ours
    with jdbc.connect(postgres_shop) as theirs:
        assert ours == query(theirs, sql, "public", "archive")


def test_probes_and_samples_a_table(connection: Any) -> None:
    assert query(connection, "show timezone") == [("UTC",)]
    assert query(connection, 'SELECT TRUE AS "_" FROM "public"."orders" WHERE 1 <> 1 LIMIT 0') == []
    values = """SELECT substring("name", 1, 2) AS "order" FROM "public"."customer"
      TABLESAMPLE SYSTEM (100) ORDER BY 1 LIMIT 10000"""
    assert query(connection, values) == [("Ad",), ("Jü",), ("No",)]


def test_buckets_a_question_by_time(connection: Any) -> None:
    question = """-- Metabase:: userID: 1
      SELECT CAST(DATE_TRUNC('week', "placed" + INTERVAL '1 day') AS date)
          + INTERVAL '-1 day' AS "week",
        make_time(CAST(extract(hour from min("placed")) AS integer), 0, 0.0) AS "time",
        COUNT(*) AS "count"
      FROM "public"."orders"
      WHERE "placed" >= DATE_TRUNC('month', to_timestamp(?) + INTERVAL '-1 month')
        AND "status" <> CAST(? AS "status")
      GROUP BY 1 ORDER BY 1"""
    assert query(connection, question, 1710000000, "new") == [
        ("2024-02-11 00:00:00", "18:00:00", "1"),
        ("2024-06-30 00:00:00", "00:00:00", "1"),
    ]


@pytest.mark.threescore_only
def test_counts_rows_from_the_statistics(sample: Database) -> None:
    with jdbc.connect(sample) as connection:
        counted = "SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 'sales'"
        assert query(connection, counted) == [("1000000",)]


def test_knows_a_failed_login_by_its_text(server: Database) -> None:
    for wrong, text in (
        (replace(server, name="missing"), 'FATAL: database "missing" does not exist'),
        (
            replace(server, password="x"),
            'FATAL: password authentication failed for user "postgres"',
        ),
    ):
        with pytest.raises(jdbc.java("java.sql.SQLException")) as raised, jdbc.connect(wrong):
            pass
        assert raised.value.getMessage() == text

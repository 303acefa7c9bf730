"""An imitation of DBeaver, through its driver, pgjdbc. It reads whole rows of the catalogs."""

from typing import Any

import pytest

from clients import jdbc
from clients.database import Database
from clients.jdbc import query

PUBLIC = "'public'::regnamespace"
# What the navigator asks for, the columns to compare, and one row of those.
NODES = {
    "database": (
        "SELECT db.oid, db.* FROM pg_catalog.pg_database db WHERE datname = current_database()",
        "encoding datallowconn datistemplate datconnlimit datcollate",
        ("6", "t", "f", "-1", "C.UTF-8"),
    ),
    "schemas": (
        """SELECT n.oid, n.*, d.description FROM pg_catalog.pg_namespace n
           LEFT OUTER JOIN pg_catalog.pg_description d
             ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass
           WHERE nspname = 'archive'""",
        "nspname nspowner description",
        ("archive", "10", "Closed years"),
    ),
    "types": (
        f"""SELECT t.oid, t.*, c.relkind,
              format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base
            FROM pg_catalog.pg_type t LEFT OUTER JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
            WHERE t.typnamespace = {PUBLIC}""",
        "typname typtype typcategory typlen typinput typnotnull relkind base",
        ("price", "d", "N", "-1", "domain_in", "t", None, "numeric(9,2)"),
    ),
    "tables": (
        f"""SELECT c.oid, c.*, d.description,
              pg_catalog.pg_get_expr(c.relpartbound, c.oid) AS bound,
              pg_catalog.pg_get_partkeydef(c.oid) AS key
            FROM pg_catalog.pg_class c LEFT OUTER JOIN pg_catalog.pg_description d
              ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
            WHERE c.relnamespace = {PUBLIC} AND c.relkind NOT IN ('i', 'I', 'c')""",
        "relname relkind relnatts relhasindex relpersistence description bound key",
        ("customer", "r", "5", "t", "p", "People who buy", None, None),
    ),
    "columns": (
        f"""SELECT c.relname, a.*, pg_catalog.pg_get_expr(ad.adbin, ad.adrelid, true) AS value,
              dep.objid::regclass AS sequence
            FROM pg_catalog.pg_attribute a INNER JOIN pg_catalog.pg_class c ON a.attrelid = c.oid
            LEFT OUTER JOIN pg_catalog.pg_attrdef ad
              ON a.attrelid = ad.adrelid AND a.attnum = ad.adnum
            LEFT OUTER JOIN pg_depend dep ON dep.refobjid = a.attrelid AND dep.deptype = 'i'
              AND dep.refobjsubid = a.attnum AND dep.classid = dep.refclassid
            WHERE NOT a.attisdropped AND a.attnum > 0 AND c.relnamespace = {PUBLIC}""",
        "relname attname attnum attnotnull attidentity attgenerated value sequence",
        ("product", "id", "1", "t", "a", "", None, "product_id_seq"),
    ),
    "indexes": (
        f"""SELECT i.*, i.indkey AS keys, c.relname,
              pg_catalog.pg_get_expr(i.indpred, i.indrelid) AS pred,
              pg_catalog.pg_relation_size(i.indexrelid) >= 0 AS sized,
              pg_catalog.pg_stat_get_numscans(i.indexrelid) >= 0 AS counted
            FROM pg_catalog.pg_index i INNER JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
            WHERE c.relnamespace = {PUBLIC}""",
        "relname keys indoption indisunique pred sized counted",
        ("orders_by_time", "4 2", "3 0", "f", None, "t", "t"),
    ),
    "rules": (
        """SELECT r.oid, r.*, pg_get_ruledef(r.oid) AS definition FROM pg_rewrite r
           WHERE r.ev_class = 'revenue'::regclass""",
        "rulename ev_type is_instead definition",
        ("_RETURN", "1", "t"),
    ),
    "roles": (
        """SELECT a.oid, a.*, d.description FROM pg_catalog.pg_roles a
           LEFT JOIN pg_catalog.pg_shdescription d ON a.oid = d.objoid
           WHERE rolname = session_user""",
        "rolname rolsuper rolconnlimit description",
        ("postgres", "t", "-1", None),
    ),
    "settings": (
        "SELECT * FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings'",
        "setting vartype context",
        ("on", "bool", "user"),
    ),
    "parents": (
        """SELECT i.*, c.relname FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_inherits i
           ON c.oid = i.inhrelid WHERE c.oid = 'orders'::regclass""",
        "relname inhparent",
        ("orders", None),
    ),
}


@pytest.mark.parametrize("node", NODES)
def test_the_navigator_shows_what_postgresql_has(
    shop: Database, postgres_shop: Database, node: str
) -> None:
    sql, compared, expected = NODES[node]

    def expand(database: Database) -> tuple[list[tuple[str, str]], list[jdbc.Row]]:
        with jdbc.connect(database) as connection:
            result: Any = jdbc.prepare(connection, sql).executeQuery()
            labels, about = jdbc.labels(result), result.getMetaData()
            columns = [(name, about.getColumnTypeName(i + 1)) for i, name in enumerate(labels)]
            places = [labels.index(name) for name in compared.split()]
            return columns, sorted(
                (tuple(r[i] for i in places) for r in jdbc.read(result)), key=repr
            )

    columns, rows = expand(shop)
    assert expected in [row[: len(expected)] for row in rows]
    assert (columns, rows) == expand(postgres_shop)


def test_shows_where_it_is_and_how_large_things_are(shop: Database) -> None:
    sizes = f"""SELECT pg_database_size(current_database()) >= sum(pg_total_relation_size(oid)),
        count(*) FILTER (WHERE pg_relation_size(oid) > 0), bool_and(pg_table_size(oid) >= 0)
      FROM pg_class WHERE relnamespace = {PUBLIC} AND relkind IN ('r', 'v')"""
    with jdbc.connect(shop) as connection:
        assert query(connection, "SELECT current_schema(), session_user") == [
            ("public", "postgres")
        ]
        assert query(connection, "SHOW search_path") == [('"$user", public',)]
        assert query(connection, sizes) == [("t", "5", "t")]

"""An imitation of Power BI: the navigator, relationships, and DirectQuery's kind of SQL."""

import re
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal

import pytest

from clients.database import Database
from clients.npgsql import Npgsql, Rows

TABLES = """select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables
  where TABLE_SCHEMA not in ('information_schema', 'pg_catalog')
  order by TABLE_SCHEMA, TABLE_NAME"""
COLUMNS = """select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE,
    case when DATA_TYPE like '%unsigned%' then DATA_TYPE || ' unsigned' else DATA_TYPE end
  from INFORMATION_SCHEMA.columns where TABLE_SCHEMA = 'public' and TABLE_NAME = '{}'
  order by TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION"""
KEYS = """select c.CONSTRAINT_SCHEMA || '_' || c.CONSTRAINT_NAME as INDEX_NAME, k.COLUMN_NAME,
    k.ORDINAL_POSITION, case when c.CONSTRAINT_TYPE = 'PRIMARY KEY' then 'Y' else 'N' end
  from INFORMATION_SCHEMA.table_constraints c
  inner join INFORMATION_SCHEMA.key_column_usage k on c.CONSTRAINT_SCHEMA = k.CONSTRAINT_SCHEMA
    and c.CONSTRAINT_NAME = k.CONSTRAINT_NAME and c.TABLE_NAME = k.TABLE_NAME
  where c.TABLE_SCHEMA = 'public' and c.TABLE_NAME = '{}'
    and c.CONSTRAINT_TYPE in ('PRIMARY KEY', 'UNIQUE')
  order by c.CONSTRAINT_SCHEMA || '_' || c.CONSTRAINT_NAME, k.ORDINAL_POSITION"""
RELATIONSHIPS = """select many.COLUMN_NAME, one.TABLE_NAME, one.COLUMN_NAME
  from (select distinct CONSTRAINT_SCHEMA, CONSTRAINT_NAME, UNIQUE_CONSTRAINT_SCHEMA,
          UNIQUE_CONSTRAINT_NAME from INFORMATION_SCHEMA.referential_constraints) link
  inner join INFORMATION_SCHEMA.key_column_usage many
    on link.CONSTRAINT_SCHEMA = many.CONSTRAINT_SCHEMA
    and link.CONSTRAINT_NAME = many.CONSTRAINT_NAME
  inner join INFORMATION_SCHEMA.key_column_usage one
    on link.UNIQUE_CONSTRAINT_SCHEMA = one.CONSTRAINT_SCHEMA
    and link.UNIQUE_CONSTRAINT_NAME = one.CONSTRAINT_NAME
  where many.TABLE_SCHEMA = 'public' and many.TABLE_NAME = '{}'
    and many.ORDINAL_POSITION = one.ORDINAL_POSITION
  order by one.TABLE_NAME, many.ORDINAL_POSITION"""


@pytest.fixture
def on_shop(shop: Database) -> Iterator[Npgsql]:
    with closing(Npgsql(shop)) as driver:
        yield driver


@pytest.fixture
def on_sample(sample: Database) -> Iterator[Npgsql]:
    with closing(Npgsql(sample)) as driver:
        yield driver


def test_loads_types_through_their_receive_functions(on_shop: Npgsql) -> None:
    oids = {name: oid for _, name, oid, *_ in on_shop.types}
    kinds = {name: (kind, element) for _, name, _, _, _, kind, element, _ in on_shop.types}
    assert [oids[name] for name in ("text", "int4", "numeric", "name")] == [25, 23, 1700, 19]
    assert [kinds[name][0] for name in ("status", "price", "address", "void")] == [*"edcp"]
    assert (kinds["_int8"], kinds["_status"]) == (("a", 20), ("a", oids["status"]))
    assert "orders" not in oids
    assert on_shop.fields == [(oids["address"], "street", 25), (oids["address"], "zip", 23)]
    assert on_shop.labels == [(oids["status"], label) for label in ("new", "paid", "shipped")]
    assert len(on_shop.query('select * from "public"."kinds" "$Table" limit 4096')) == 2


def test_the_navigator_shows_what_postgresql_has(on_shop: Npgsql, postgres_shop: Database) -> None:
    def navigate(driver: Npgsql) -> dict[str, list[Rows]]:
        assert driver.query("select character_set_name from INFORMATION_SCHEMA.character_sets") == [
            ("UTF8",)
        ]
        return {
            f"{kind} {table}": [
                driver.query(q.format(table)) for q in (COLUMNS, KEYS, RELATIONSHIPS)
            ]
            for schema, table, kind in driver.query(TABLES)
            if schema != "sys"
        }

    ours = navigate(on_shop)
    columns, keys, relationships = ours["BASE TABLE order_line"]
    assert columns[4] == ("unit_price", 5, "NO", "numeric")
    assert [key[1:] for key in keys] == [("order_id", 1, "Y"), ("line", 2, "Y")]
    assert relationships == [("order_id", "orders", "id"), ("product_id", "product", "id")]
    with closing(Npgsql(postgres_shop)) as theirs:
        assert ours == navigate(theirs)


def test_a_connection_with_prepared_statements_is_reset_in_parts(on_shop: Npgsql) -> None:
    on_shop.send(
        "SET TimeZone = 'Asia/Tokyo'", "CREATE TEMP TABLE t (n int)", "PREPARE p AS SELECT 7"
    )
    *_, state, prepared = on_shop.send(
        *("SET SESSION AUTHORIZATION DEFAULT", "RESET ALL", "CLOSE ALL", "UNLISTEN *"),
        *("SELECT pg_advisory_unlock_all()", "DISCARD SEQUENCES", "DISCARD TEMP"),
        "SELECT current_setting('TimeZone') = 'Asia/Tokyo', to_regclass('t') IS NOT NULL",
        "EXECUTE p",
    )
    assert (list(state), list(prepared)) == ([(False, False)], [(7,)])


def equal_or_both_null(left: str, right: str) -> str:
    return f"({left} = {right} or {left} is null and {right} is null)"


def test_a_join_pairs_nulls_with_nulls(on_shop: Npgsql) -> None:
    same = equal_or_both_null('"$Outer"."country"', '"$Inner"."country"')
    query = f"""select "$Outer"."name", "$Inner"."a0" from "public"."customer" "$Outer"
      left outer join (select "_"."country", count(1) as "a0" from "public"."customer" "_"
                       group by "_"."country") "$Inner" on {same} order by 1"""
    assert on_shop.query(query) == [("Ada", 1), ("Jürgen", 1), ("Noor", 1)]


def quantity_by_product(foreign_key: str, key: str, subcategories: str) -> str:
    """A bar chart with a slicer, as DirectQuery folds it: a derived table for each step."""
    related = equal_or_both_null(f'"$Outer"."{foreign_key}"', f'"$Inner"."{key}"')
    return f"""
      select "_"."product.name", "_"."a0"
      from (
        select "rows"."product.name" as "product.name",
          sum(cast("rows"."quantity" as decimal)) as "a0"
        from (
          select "_"."quantity", "_"."product.name"
          from (
            select "$Outer"."quantity", "$Inner"."name" as "product.name",
              "$Inner"."subcategory" as "product.subcategory"
            from (select "$Table".* from "public"."sales" "$Table") "$Outer"
            left outer join (select "$Table".* from "public"."product" "$Table") "$Inner"
              on {related}
          ) "_"
          where "_"."product.subcategory" in ({subcategories})
        ) "rows"
        group by "product.name"
      ) "_"
      where not "_"."a0" is null
      order by "_"."a0" desc, "_"."product.name"
      limit 1000001"""


@pytest.mark.threescore_only
def test_charts_quantity_by_product_sliced_by_subcategory(on_sample: Npgsql) -> None:
    tables = [table for schema, table, _ in on_sample.query(TABLES) if schema == "public"]
    assert tables == ["customer", "dates", "product", "sales", "sales_staging"]
    related = {table: (a, b) for a, table, b in on_sample.query(RELATIONSHIPS.format("sales"))}
    assert related == {
        "customer": ("customer_key", "customer_key"),
        "dates": ("date_key", "date_key"),
        "product": ("product_key", "product_key"),
    }
    searched = """select "_"."subcategory" from "public"."product" "_"
      where strpos(case when "_"."subcategory" is not null then "_"."subcategory" else '' end,
                   'bikes') > 0
      group by "subcategory" order by "_"."subcategory" limit 101"""
    slicer = [name for (name,) in on_sample.query(searched)]
    assert slicer == ["Mountain bikes", "Road bikes"]

    bars = on_sample.query(quantity_by_product(*related["product"], ", ".join(map(repr, slicer))))
    products = on_sample.query("SELECT product_key, name, subcategory FROM product")
    sold: dict[int, int] = dict(
        on_sample.query("SELECT product_key, sum(quantity) FROM sales GROUP BY 1")
    )
    assert dict(bars) == {name: sold[key] for key, name, kind in products if kind in slicer}
    assert (len(bars), bars[0]) == (50, ("Basic Trail Bike 100", Decimal(8707)))


@pytest.mark.threescore_only
@pytest.mark.parametrize("join", ["inner", "left outer", "full outer"])
@pytest.mark.parametrize("keys", [["channel"], ["channel", "discount", "date_key"]])
def test_joins_on_equal_or_both_null_are_hashed(
    on_sample: Npgsql, join: str, keys: list[str]
) -> None:
    nullable = """(select nullif(channel, 'Web') as channel, nullif(discount, 0) as discount,
        nullif(date_key, '2022-01-01') as date_key, amount from sales)"""
    columns = ", ".join(keys)
    groups = f"(select {columns}, sum(amount) as a0 from {nullable} _ group by {columns})"
    same = " and ".join(equal_or_both_null(f'"$Outer".{key}', f'"$Inner".{key}') for key in keys)
    query = f"""select count(*), count(a0) from {nullable} "$Outer" {join} join {groups} "$Inner"
      on {same}"""
    plan = "\n".join(line for (line,) in on_sample.query(f"EXPLAIN {query}"))
    # What a join lists under "On" are the keys of its hash table.
    (hashed,) = re.findall(r"Join .*\n +On: (.*)", plan)
    assert hashed.count(" IS NOT DISTINCT FROM ") == len(keys)
    assert "Condition:" not in plan
    assert on_sample.query(query) == [(1_000_000, 1_000_000)]

"""An imitation of Excel. Power Query is Power BI's, and MS Query is ODBC's: see their tests."""

from contextlib import closing

from clients.database import Database
from clients.npgsql import Npgsql, Rows

# One connector works out a column's type as information_schema does, from whole rows.
TRUE_TYPE = (
    "information_schema._pg_truetypid(a.*, t.*), information_schema._pg_truetypmod(a.*, t.*)"
)
COLUMNS = f"""SELECT c.relname, a.attname, format_type({TRUE_TYPE}),
    information_schema._pg_char_max_length({TRUE_TYPE})::information_schema.cardinal_number,
    information_schema._pg_numeric_precision({TRUE_TYPE})::information_schema.cardinal_number,
    information_schema._pg_numeric_precision_radix({TRUE_TYPE}),
    information_schema._pg_numeric_scale({TRUE_TYPE}),
    information_schema._pg_datetime_precision({TRUE_TYPE}),
    k.conname, sequence.relname, d.description
  FROM pg_attribute a
  JOIN pg_type t ON t.oid = a.atttypid
  JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'v')
  JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = 'public'
  LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p' AND k.conkey = ARRAY[a.attnum]
  LEFT JOIN (pg_depend owned JOIN pg_class sequence ON sequence.oid = owned.objid
               AND owned.classid = 'pg_class'::regclass AND sequence.relkind = 'S')
    ON owned.refobjid = c.oid AND owned.refobjsubid = a.attnum
  LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = a.attnum
  WHERE a.attnum > 0 AND NOT a.attisdropped
  ORDER BY c.relname, a.attnum"""


def test_describes_columns_as_postgresql_does(shop: Database, postgres_shop: Database) -> None:
    def columns(database: Database) -> Rows:
        with closing(Npgsql(database)) as driver:
            return driver.query(COLUMNS)

    ours = columns(shop)
    found = {(table, column): rest for table, column, *rest in ours}
    assert found["product", "list_price"][:5] == ["numeric(9,2)", None, 9, 10, 2]
    assert found["customer", "id"][6:8] == ["customer_pkey", "customer_id_seq"]
    assert found["customer", "name"][8] == "As printed on invoices"
    assert ours == columns(postgres_shop)

"""PostgreSQL's postgres_fdw, with this server as the remote one."""

import re
from decimal import Decimal

import pytest

from clients.database import Database
from clients.kinds import KINDS


def link(local: Database, remote: Database, tables: str) -> None:
    local.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER warehouse FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
          host '{remote.host}', port '{remote.port}', dbname '{remote.name}', batch_size '50');
        CREATE USER MAPPING FOR CURRENT_USER SERVER warehouse
          OPTIONS (user '{remote.user}', password '{remote.password}');
        IMPORT FOREIGN SCHEMA public LIMIT TO ({tables}) FROM SERVER warehouse INTO public""")


def remote_sql(local: Database, statement: str) -> list[str]:
    plan = "\n".join(line for (line,) in local.rows(f"EXPLAIN VERBOSE {statement}"))
    return re.findall(r"Remote SQL: (.*)", plan)


@pytest.fixture
def counters(postgres_database: Database, database: Database) -> Database:
    """Has the foreign table `counter`, of 1,000 rows, which `database` holds."""
    database.execute("""CREATE TABLE counter (id int PRIMARY KEY, n int NOT NULL);
                        INSERT INTO counter SELECT generate_series(1, 1000), 0; ANALYZE counter""")
    link(postgres_database, database, "counter")
    return postgres_database


def test_imports_tables_and_reads_every_type(postgres_database: Database, shop: Database) -> None:
    link(postgres_database, shop, "kinds, order_line, revenue")
    assert postgres_database.rows("SELECT * FROM kinds WHERE id = 1") == [tuple(KINDS.values())]
    assert postgres_database.value("SELECT total FROM revenue WHERE name = 'Noor'") == 199
    described = postgres_database.psql(r"\d order_line", "--no-align")
    assert "unit_price|numeric(7,2)||not null|" in described
    assert "generated always as ((quantity::numeric * unit_price)) stored" in described


def test_pushes_down_a_join_and_its_sums(postgres_database: Database, shop: Database) -> None:
    link(postgres_database, shop, "customer, order_line")
    postgres_database.execute("ALTER SERVER warehouse OPTIONS (ADD fdw_tuple_cost '1000')")
    query = """SELECT c.id, sum(total) FROM customer c JOIN order_line l ON l.order_id = c.id
               WHERE c.joined < '2024-01-01' GROUP BY 1"""
    (sent,) = remote_sql(postgres_database, query)
    assert "INNER JOIN" in sent and "GROUP BY" in sent
    assert sorted(postgres_database.rows(query)) == [(1, Decimal("279.96")), (2, Decimal("97.00"))]


def test_takes_estimates_from_explain(counters: Database) -> None:
    counters.execute("ALTER SERVER warehouse OPTIONS (ADD use_remote_estimate 'true')")
    (explained,) = counters.value("EXPLAIN (FORMAT json) SELECT * FROM counter WHERE id > 750")
    assert explained["Plan"]["Plan Rows"] == pytest.approx(250, abs=10)


def test_analyzes_a_foreign_table(counters: Database) -> None:
    counters.execute("ANALYZE counter")
    assert counters.value("SELECT reltuples FROM pg_class WHERE relname = 'counter'") == 1000


def test_writes_that_are_pushed_down(counters: Database, database: Database) -> None:
    counters.execute("""INSERT INTO counter SELECT generate_series(1001, 1200), 1;
                        UPDATE counter SET n = n + 10 WHERE id > 1100;
                        DELETE FROM counter WHERE id <= 900""")
    counts = database.rows("SELECT n, count(*) FROM counter GROUP BY 1")
    assert dict(counts) == {0: 100, 1: 100, 11: 100}
    counters.execute("TRUNCATE counter")
    assert database.value("SELECT count(*) FROM counter") == 0


def test_writes_that_name_each_row_by_ctid(counters: Database, database: Database) -> None:
    counters.execute("CREATE TABLE local AS SELECT n AS id FROM generate_series(3, 1000, 3) n")
    update = "UPDATE counter SET n = n + local.id FROM local WHERE counter.id = local.id"
    assert "WHERE ctid = $1" in remote_sql(counters, update)[0]
    counters.execute(update)
    deleted = counters.rows(
        "DELETE FROM counter USING local WHERE counter.id = local.id + 1 RETURNING counter.id"
    )
    assert sorted(deleted) == [(n,) for n in range(4, 1001, 3)]
    kept = [(n, 0 if n % 3 else n) for n in range(1, 1001) if n % 3 != 1 or n == 1]
    assert database.rows("SELECT * FROM counter ORDER BY id") == kept


def test_a_local_rollback_reaches_the_remote_side(counters: Database, database: Database) -> None:
    counters.psql("""BEGIN; DELETE FROM counter WHERE id > 500; SAVEPOINT half;
                     DELETE FROM counter; ROLLBACK TO half; COMMIT;
                     BEGIN; DELETE FROM counter; ROLLBACK;""")
    assert database.value("SELECT count(*) FROM counter") == 500

"""An imitation of Looker, through its driver, pgjdbc."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from clients import jdbc
from clients.activity import pid_running
from clients.database import Database
from clients.jdbc import execute, fails_with, query


def test_the_connection_test_kills_a_query(database: Database) -> None:
    def kill() -> object:
        return database.value(f"SELECT pg_terminate_backend({pid_running(database, 'kill test')})")

    with jdbc.connect(database) as victim, ThreadPoolExecutor() as pool:
        killed = pool.submit(kill)
        with fails_with("57P01"):
            execute(victim, "SELECT pg_sleep(200) -- kill test")
        assert killed.result() is True


def test_its_user_reads_later_tables_and_builds_in_a_scratch_schema(database: Database) -> None:
    user = f"looker_{database.name}"
    database.execute(f"""
        CREATE USER {user} WITH ENCRYPTED PASSWORD 'secret';
        GRANT CONNECT ON DATABASE {database.name} TO {user};
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user};
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {user};
        CREATE SCHEMA looker_scratch AUTHORIZATION {user};
        ALTER USER {user} SET search_path TO '$user', looker_scratch, public;
        CREATE TABLE later AS SELECT 7 AS n""")
    try:
        with jdbc.connect(replace(database, user=user, password="secret")) as connection:
            execute(connection, "CREATE TABLE lr$derived AS SELECT n * 6 AS n FROM later")
            assert query(connection, "TABLE looker_scratch.lr$derived") == [("42",)]
            with fails_with("42501"):
                execute(connection, "DELETE FROM later")
    finally:
        database.execute(f"DROP OWNED BY {user}; DROP USER {user}")


def test_a_symmetric_aggregate_counts_each_row_once_despite_a_join(shop: Database) -> None:
    # Each value is added to a huge number from its row's key, so that DISTINCT keeps one per row.
    key = """(('x' || MD5(product.id::varchar))::bit(64)::bigint::DECIMAL(65,0)
        * 18446744073709551616
      + ('x' || SUBSTR(MD5(product.id::varchar), 17))::bit(64)::bigint::DECIMAL(65,0))"""
    value = "CAST(FLOOR(COALESCE(product.list_price, 0) * (1000000 * 1.0)) AS DECIMAL(65,0))"
    explore = f"""SELECT SUM(product.list_price),
        COALESCE(CAST(SUM(DISTINCT {value} + {key}) - SUM(DISTINCT {key}) AS DOUBLE PRECISION)
                 / CAST(1000000 * 1.0 AS DOUBLE PRECISION), 0) AS "product.total_price"
      FROM order_line LEFT JOIN product ON product.id = order_line.product_id
      FETCH NEXT 500 ROWS ONLY"""
    with jdbc.connect(shop) as connection:
        assert query(connection, explore) == [("548.48", "298.49")]

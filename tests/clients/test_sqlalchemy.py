"""SQLAlchemy 2, which reflects a schema from the catalog, and pandas on top of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from clients.database import Database


@contextmanager
def engine_of(database: Database, driver: str = "psycopg2") -> Iterator[Any]:
    engine = sa.create_engine(database.url.replace("postgresql:", f"postgresql+{driver}:"))
    yield engine
    engine.dispose()


def inspected(database: Database, method: str, *arguments: str) -> str:
    with engine_of(database) as engine:
        answer = getattr(sa.inspect(engine), method)(*arguments)
    if isinstance(answer, dict):
        return repr(sorted(answer.items(), key=repr))
    return repr(sorted(answer, key=repr) if method.endswith("_names") else answer)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("get_table_names", "'order_line'"),
        ("get_table_names archive", "'Returned Line'"),
        ("get_view_names", "['revenue']"),
        ("get_materialized_view_names", "['best_seller']"),
        ("get_sequence_names", "'invoice_number'"),
        ("get_enums", "'labels': ['new', 'paid', 'shipped']"),
        ("get_domains", "'check': 'VALUE >= 0::numeric'"),
        ("get_multi_columns", "'default': \"nextval('customer_id_seq'::regclass)\""),
        ("get_multi_pk_constraint", "'constrained_columns': ['order_id', 'line']"),
        ("get_multi_foreign_keys", "'options': {'ondelete': 'CASCADE'}"),
        ("get_multi_foreign_keys archive", "'referred_columns': ['order_id', 'line']"),
        ("get_multi_indexes", "'column_sorting': {'placed': ('desc',)}"),
        ("get_multi_unique_constraints", "'customer_email_key'"),
        ("get_multi_check_constraints", "'sqltext': 'stock >= 0'"),
        ("get_multi_table_comment", "'People who buy'"),
        ("get_columns revenue", "'name': 'total'"),
        ("get_view_definition revenue", "sum(l.total) AS total"),
        ("has_table orders", "True"),
        ("has_index orders open_orders", "True"),
        ("has_sequence invoice_number", "True"),
        ("has_schema archive", "True"),
        ("has_type status", "True"),
    ],
)
def test_inspects_what_postgresql_has(
    shop: Database, postgres_shop: Database, call: str, expected: str
) -> None:
    ours = inspected(shop, *call.split())
    assert expected in ours
    assert ours == inspected(postgres_shop, *call.split())


@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_a_reflected_schema_can_be_queried(shop: Database, driver: str) -> None:
    with engine_of(shop, driver) as engine, engine.connect() as connection:
        metadata = sa.MetaData()
        metadata.reflect(connection, views=True)
        customer, orders, line = (metadata.tables[t] for t in ("customer", "orders", "order_line"))
        query = (
            sa.select(customer.c.name, sa.func.sum(line.c.quantity))
            .select_from(customer.join(orders).join(line))  # On the reflected foreign keys.
            .where(orders.c.status.in_(["paid", "shipped"]))
            .group_by(customer.c.name)
            .order_by(customer.c.name)
        )
        assert [tuple(row) for row in connection.execute(query)] == [("Ada", 7), ("Noor", 1)]


def test_creates_fills_and_drops_a_model(database: Database) -> None:
    metadata = sa.MetaData()
    ride = sa.Table(
        "ride",
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("dock", sa.String(20), unique=True, comment="Where it began"),
        sa.Column("kind", sa.Enum("bike", "scooter", name="vehicle"), index=True),
        sa.Column("extra", postgresql.JSONB),
    )
    rides = [{"dock": dock, "kind": "bike", "extra": {"n": n}} for n, dock in enumerate("abc")]
    upsert = postgresql.insert(ride).values(dock="b", kind="scooter")
    upsert = upsert.on_conflict_do_update(
        index_elements=["dock"], set_={"kind": upsert.excluded.kind}
    )
    with engine_of(database) as engine, engine.begin() as connection:
        metadata.create_all(connection)
        metadata.create_all(connection)  # Finds that all of it exists.
        insert = ride.insert().returning(ride.c.id, sort_by_parameter_order=True)
        assert connection.scalars(insert, rides).all() == [1, 2, 3]
        connection.execute(upsert)
        query = sa.select(ride.c.kind).where(ride.c.extra["n"].as_integer() == 1)
        assert connection.scalars(query).all() == ["scooter"]
        metadata.drop_all(connection)
        assert not sa.inspect(connection).has_type("vehicle")


def test_pandas_gets_back_the_frame_that_it_wrote(database: Database) -> None:
    frame = pandas.DataFrame(
        {
            "n": range(3000),
            "Half Of": [n / 2 if n % 7 else None for n in range(3000)],
            "word": [f"wörd {n % 5}" for n in range(3000)],
            "at": pandas.date_range("2024-01-01", periods=3000, freq="h", tz="UTC", unit="us"),
        }
    )
    with engine_of(database) as engine:
        for _ in range(2):
            frame.to_sql("frame", engine, index=False, if_exists="replace")
        read = pandas.read_sql_table("frame", engine).sort_values("n", ignore_index=True)
        with engine.connect().execution_options(stream_results=True) as connection:
            chunks = pandas.read_sql("SELECT n FROM frame ORDER BY n", connection, chunksize=1000)
            assert [chunk["n"][0] for chunk in chunks] == [0, 1000, 2000]
    pandas.testing.assert_frame_equal(read, frame)

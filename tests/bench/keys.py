"""Times a load with and without a primary key, and single rows by key in a table that grows."""

import dataclasses
import hashlib
import random
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import psycopg

from bench.engines import Threescore
from bench.tpch import TABLES

RUNS = 3
STATEMENTS = 2000
SEED = 60
FILL = """INSERT INTO {table} SELECT md5(i::text)::uuid, i % 1000, 'n' || i % 7
    FROM generate_series(1, {rows}) i"""
# Each takes a key: a new one for the insert, and one of the table's for the others.
SINGLE_ROWS = {
    "Lookup": "SELECT * FROM {} WHERE id = %s",
    "Update": "UPDATE {} SET amount = amount + 1 WHERE id = %s",
    "Upsert": "INSERT INTO {} VALUES (%s) ON CONFLICT (id) DO UPDATE SET amount = 1",
    "Insert": "INSERT INTO {} VALUES (%s, 1, 'new')",
}


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def print_ratio(label: str, first: float, second: float) -> None:
    print(f"{label:<32}{first:>12.2f}{second:>12.2f}{second / first:>12.2f}", flush=True)


def compare_loads(ours: Threescore, data: Path) -> None:
    lineitem = next(table for table in TABLES if table.name == "lineitem")
    plain = dataclasses.replace(lineitem, name="loaded_lineitem")
    keyed = dataclasses.replace(
        plain, columns=f"{plain.columns}, PRIMARY KEY (l_orderkey, l_linenumber)"
    )
    times: list[list[float]] = [[], []]
    for _ in range(RUNS):
        for table, taken in zip((plain, keyed), times, strict=True):
            taken.append(seconds(ours.load, table, data / "lineitem.csv"))
            ours.query(f"DROP TABLE {table.name}")
    print(f"{'':<32}{'no key':>12}{'primary key':>12}{'ratio':>12}")
    print_ratio("COPY of lineitem (s)", *map(min, times))


def run_each(address: str, sql: str, keys: list[uuid.UUID]) -> None:
    with psycopg.connect(address, autocommit=True) as connection:
        for key in keys:
            if connection.execute(sql.encode(), (key,)).rowcount != 1:
                raise SystemExit(f"{sql} did not find one row for {key}")


def compare_single_rows(ours: Threescore, rows: int) -> None:
    sizes = {"by_key": rows, "by_key_tenfold": 10 * rows}
    for table, size in sizes.items():
        ours.query(f"CREATE TABLE {table} (id uuid PRIMARY KEY, amount integer, note text)")
        ours.query(FILL.format(table=table, rows=size))
    numbers = random.Random(SEED)

    def draw_key(label: str, size: int) -> uuid.UUID:
        if label == "Insert":
            return uuid.UUID(int=numbers.getrandbits(128))
        return uuid.UUID(hashlib.md5(str(numbers.randint(1, size)).encode()).hexdigest())

    print(f"{'By a random UUID (µs)':<32}{rows:>12}{10 * rows:>12}{'ratio':>12}")
    for label, sql in SINGLE_ROWS.items():
        times: dict[str, list[float]] = {table: [] for table in sizes}
        for _ in range(RUNS):  # Each with other keys.
            for table, size in sizes.items():
                keys = [draw_key(label, size) for _ in range(STATEMENTS)]
                times[table].append(seconds(run_each, ours.address, sql.format(table), keys))
        print_ratio(label, *(min(taken) / STATEMENTS * 1e6 for taken in times.values()))
    for table in sizes:
        ours.query(f"DROP TABLE {table}")

"""Timing loads and queries."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from bench.engines import Answer, DuckDB, Loadable, Table

Result = TypeVar("Result")


def milliseconds(action: Callable[[str], Result], sql: str) -> tuple[float, Result]:
    start = time.perf_counter()
    result = action(sql)
    return (time.perf_counter() - start) * 1000, result


def first_duckdb_run(
    file: Path, threads: int, settings: Sequence[str], sql: str
) -> tuple[float, Answer]:
    """Opening the database is not timed."""
    with closing(DuckDB(file, threads, settings)) as engine:
        return milliseconds(engine.query, sql)


def load_seconds(
    engine: Loadable, tables: Sequence[Table], data: Path, suffix: str = ".csv"
) -> float:
    start = time.perf_counter()
    for table in tables:
        engine.load(table, data / f"{table.name}{suffix}")
    return time.perf_counter() - start

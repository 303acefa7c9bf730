"""Loads a TPC suite into Threescore and DuckDB, times each query on both and checks our answers."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from bench import CACHE, answers, inputs
from bench.engines import Answer, DuckDB, Engine, Table, Threescore

TIMED_RUNS = 5


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    queries: range
    tables: Callable[[], Sequence[Table]]
    duckdb_settings: Sequence[str] = ()
    rounded_quotients: Mapping[int, str] = field(default_factory=dict)  # A column, by query.


class WrongAnswerError(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    ours: float
    duckdb: float

    @property
    def ratio(self) -> float:
        return self.duckdb / self.ours


def define(parser: argparse.ArgumentParser, suite: Suite) -> None:
    cores = len(os.sched_getaffinity(0))
    add = parser.add_argument
    add("--scale", type=float, default=1, metavar="N", help="the scale factor (1)")
    add("--threads", type=int, default=cores, metavar="N", help=f"for each engine ({cores})")
    add("--nodes", type=int, default=1, metavar="N", help="our nodes, which share the threads (1)")
    add("--queries", type=int, nargs="+", choices=suite.queries, default=suite.queries, metavar="N")
    add("--keep", type=Path, metavar="DIR", help="leave our loaded warehouse in this new folder")
    parser.set_defaults(run=run, suite=suite)


def report(label: str, cost: Cost) -> None:
    print(f"{label:<22}{cost.ours:>12.2f}{cost.duckdb:>12.2f}{cost.ratio:>9.2f}", flush=True)


def load_seconds(engine: Engine, tables: Sequence[Table], data: Path) -> float:
    start = time.perf_counter()
    for table in tables:
        engine.load(table, data / f"{table.name}.csv")
    return time.perf_counter() - start


def timed_query(engine: Engine, sql: str) -> tuple[float, Answer]:
    start = time.perf_counter()
    answer = engine.query(sql)
    return (time.perf_counter() - start) * 1000, answer


def best_milliseconds(
    ours: Engine,
    duckdb: Engine,
    sql: str,
    rounded: str | None = None,
    duckdb_sql: str | None = None,
) -> Cost:
    """The engines take turns, so that both meet the same noise. The first turn only warms up."""
    turns = []
    for _ in range(1 + TIMED_RUNS):
        our_time, our_answer = timed_query(ours, sql)
        their_time, their_answer = timed_query(duckdb, duckdb_sql or sql)
        if difference := answers.difference(sql, our_answer, their_answer, rounded):
            raise WrongAnswerError(difference)
        turns.append(Cost(our_time, their_time))
    return Cost(min(turn.ours for turn in turns[1:]), min(turn.duckdb for turn in turns[1:]))


def summarise(costs: dict[int, Cost]) -> None:
    ours = [cost.ours for cost in costs.values()]
    duckdb = [cost.duckdb for cost in costs.values()]
    report("total (ms)", Cost(sum(ours), sum(duckdb)))
    report("geometric mean (ms)", Cost(*map(statistics.geometric_mean, (ours, duckdb))))
    slower = [f"Q{number}" for number, cost in costs.items() if cost.ratio < 1]
    print(f"All {len(costs)} answers match. Slower than DuckDB: {', '.join(slower) or 'none'}.")


def compare(ours: Engine, duckdb: Engine, suite: Suite, data: Path, queries: Sequence[int]) -> int:
    texts = {number: inputs.query_text(suite.name, number) for number in queries}
    print(f"{'':<22}{'Threescore':>12}{'DuckDB':>12}{'ratio':>9}")
    tables = suite.tables()
    report("load (s)", Cost(load_seconds(ours, tables, data), load_seconds(duckdb, tables, data)))
    report("size on disk (MB)", Cost(ours.disk_bytes() / 1e6, duckdb.disk_bytes() / 1e6))
    costs = {}
    for number, sql in texts.items():
        try:
            costs[number] = best_milliseconds(
                ours, duckdb, sql, suite.rounded_quotients.get(number)
            )
            report(f"Q{number} (ms)", costs[number])
        except (WrongAnswerError, psycopg.Error) as error:
            print(f"Q{number} FAILED: {error}", flush=True)
    if len(costs) < len(texts):
        return 1
    summarise(costs)
    return 0


def run(arguments: argparse.Namespace) -> int:
    if arguments.keep and arguments.keep.exists():
        raise SystemExit(f"--keep needs a new folder, and {arguments.keep} exists")
    suite: Suite = arguments.suite
    data = inputs.data_folder(suite.name, arguments.scale, suite.tables())
    threads, nodes = arguments.threads, arguments.nodes
    title = f"{suite.title} SF{arguments.scale:g}"
    print(f"{title}, {threads} threads, {nodes} nodes, DuckDB {DuckDB.version}")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
        warehouse = arguments.keep or scratch / "warehouse"
        ours = stack.enter_context(closing(Threescore(warehouse, scratch / "log", threads, nodes)))
        duckdb = stack.enter_context(closing(DuckDB(scratch / "data.duckdb", threads)))
        for setting in suite.duckdb_settings:
            duckdb.query(f"SET {setting}")
        return compare(ours, duckdb, suite, data, arguments.queries)

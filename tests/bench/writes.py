"""Times single-row inserts beside PostgreSQL, and bulk changes of TPC-H lineitem beside DuckDB."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg

from bench import CACHE, inputs, keys, postgres
from bench.engines import DuckDB, Engine, Threescore
from bench.tpch import TABLES

PGBENCH = "/usr/lib/postgresql/15/bin/pgbench"
EVENTS = "events (id integer, amount numeric(9,2), note text)"
INSERT = (
    "\\set id random(1, 1000000)\nINSERT INTO events VALUES (:id, :id / 100.0, 'n' || :id % 7);"
)
SCAN = "SELECT note, count(*), sum(amount) FROM {} GROUP BY 1 ORDER BY 1"
RUNS = 3
INSERT_TURNS = 5
SCAN_RUNS = 501
SETTLE_SECONDS = 2  # Background merges finish once a table has been quiet for one.

TENTH = "l_partkey % 10 = 0"
CHANGES = {
    "DELETE of 10%": f"DELETE FROM copied WHERE {TENTH}",
    "CTAS of 10%": f"CREATE TABLE tenth AS SELECT * FROM copied WHERE {TENTH}",
    "UPDATE of 10%": f"UPDATE copied SET l_tax = l_tax + 1 WHERE {TENTH}",
    "MERGE of 10%": """MERGE INTO copied
        USING (SELECT p_partkey FROM part WHERE p_partkey % 10 = 0) p
        ON l_partkey = p_partkey WHEN MATCHED THEN UPDATE SET l_tax = l_tax + 1""",
}
TOTALS = "SELECT count(*), sum(l_tax) FROM copied"


def define(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--inserts", type=int, default=50_000, metavar="N", help="for each client count (50000)")
    add("--keyed-rows", type=int, default=10**6, metavar="N", help="and ten times that (1000000)")
    add("--scale", type=float, default=1, metavar="N", help="of lineitem (1)")
    parser.set_defaults(run=run)


def report(label: str, *figures: float) -> None:
    print(f"{label:<32}" + "".join(f"{figure:>12.2f}" for figure in figures), flush=True)


def medians(turns: list[list[float]]) -> list[float]:
    """Gives each side's median. Sides take turns, so that a busy spell slows them alike."""
    return [statistics.median(side) for side in zip(*turns, strict=True)]


def milliseconds(engine: Engine, sql: str) -> float:
    start = time.perf_counter()
    engine.query(sql)
    return (time.perf_counter() - start) * 1000


def inserts_per_second(address: str, clients: int, rows: int) -> float:
    each = rows // clients
    command = [PGBENCH, "--no-vacuum", "--file=-", f"--client={clients}", f"--transactions={each}"]
    start = time.perf_counter()
    subprocess.run([*command, address], input=INSERT, text=True, check=True, capture_output=True)
    return each * clients / (time.perf_counter() - start)


def compare_inserts(ours: Threescore, rows: int) -> None:
    print(f"{'Single-row inserts a second':<32}{'Threescore':>12}{'PostgreSQL':>12}")
    with postgres.serve() as theirs:
        addresses = ours.address, theirs
        for address in addresses:
            with psycopg.connect(address) as connection:
                connection.execute(f"CREATE TABLE {EVENTS}".encode())
        for clients in 1, 8:
            turns = [
                [inserts_per_second(a, clients, rows // INSERT_TURNS) for a in addresses]
                for _ in range(INSERT_TURNS)
            ]
            report(f"{clients} at a time", *medians(turns))
    ours.query("CREATE TABLE loaded AS SELECT * FROM events")
    print(f"{'':<32}{'inserted':>12}{'loaded':>12}")
    scans = [SCAN.format(table) for table in ("events", "loaded")]
    time.sleep(SETTLE_SECONDS)
    turns = [[1000 * milliseconds(ours, scan) for scan in scans] for _ in range(SCAN_RUNS)]
    report("Scan of those rows (µs)", *medians(turns))


def time_changes(engine: Engine) -> dict[str, tuple[float, object]]:
    """Gives each change's time on a new copy of lineitem, and the copy's totals afterwards."""
    results: dict[str, tuple[float, object]] = {}
    for label, sql in CHANGES.items():
        copying = milliseconds(engine, "CREATE TABLE copied AS SELECT * FROM lineitem")
        results.setdefault("CTAS", (copying, engine.query(TOTALS).rows))
        results[label] = milliseconds(engine, sql), engine.query(TOTALS).rows
        engine.query("DROP TABLE copied")
        engine.query("DROP TABLE IF EXISTS tenth")
    return results


def compare_changes(ours: Engine, duckdb: Engine, data: Path) -> None:
    for engine in ours, duckdb:
        for table in TABLES:
            if table.name in ("lineitem", "part"):
                engine.load(table, data / f"{table.name}.csv")
    turns = [(time_changes(ours), time_changes(duckdb)) for _ in range(RUNS)]
    print(f"{'lineitem (ms)':<32}{'Threescore':>12}{'DuckDB':>12}")
    for label in turns[0][0]:
        if any(mine[label][1] != theirs[label][1] for mine, theirs in turns):
            raise SystemExit(f"{label} leaves other totals than in DuckDB")
        report(label, *(min(turn[side][label][0] for turn in turns) for side in (0, 1)))


def run(arguments: argparse.Namespace) -> int:
    data = inputs.data_folder("tpch", arguments.scale, TABLES)
    threads = len(os.sched_getaffinity(0))
    print(f"{threads} threads, DuckDB {DuckDB.version}")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
        ours = stack.enter_context(
            closing(Threescore(scratch / "data", scratch / "log", threads, 1))
        )
        duckdb = stack.enter_context(closing(DuckDB(scratch / "writes.duckdb", threads)))
        compare_inserts(ours, arguments.inserts)
        compare_changes(ours, duckdb, data)
        keys.compare_loads(ours, data)
        keys.compare_single_rows(ours, arguments.keyed_rows)
    return 0

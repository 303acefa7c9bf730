"""Groupings and joins when half of a table has one key, beside the same with even keys."""

import os
import statistics
import time
from contextlib import closing
from pathlib import Path

from bench.engines import Threescore

ROWS_AT_SCALE_1 = 20_000_000
ROWS_PER_KEY = 10
RUNS = 7
LAYOUTS = {"hashed": "HASH (k)", "round-robin": "ROUND_ROBIN"}
QUERIES = {
    "group": "SELECT max(n), max(s) FROM (SELECT k, count(*) n, sum(v) s FROM {} GROUP BY k) g",
    "join": "SELECT sum(v * w) FROM {} JOIN keys USING (k)",
    "join, group": """SELECT max(s) FROM (
        SELECT k, sum(v * w) s FROM {} JOIN keys USING (k) GROUP BY k) g""",
}


def thread_seconds(pid: int) -> dict[str, float]:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return {task.name: int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks}


def time_query(server: Threescore, sql: str) -> tuple[float, float]:
    """The median milliseconds, and the busiest thread's median share of the CPU time."""
    server.query(sql)
    times, shares = [], []
    for _ in range(RUNS):
        before, start = thread_seconds(server.pid), time.perf_counter()
        server.query(sql)
        times.append((time.perf_counter() - start) * 1000)
        used = [after - before.get(task, 0) for task, after in thread_seconds(server.pid).items()]
        shares.append(max(used) / sum(used))
    return statistics.median(times), statistics.median(shares)


def fill(server: Threescore, rows: int) -> None:
    keys = rows // ROWS_PER_KEY
    server.query(f"""CREATE TABLE keys WITH (DISTRIBUTION = HASH (k)) AS
        SELECT k, k % 100 AS w FROM generate_series(0, {keys - 1}) k""")
    scattered = f"(i::bigint * 1000003 / 2 % {keys})::int"
    for name, key in (
        ("even", scattered),
        ("skewed", f"CASE WHEN i % 2 = 0 THEN 7 ELSE {scattered} END"),
    ):
        for number, distribution in enumerate(LAYOUTS.values()):
            server.query(f"""CREATE TABLE {name}{number} WITH (DISTRIBUTION = {distribution}) AS
                SELECT {key} AS k, i % 1000 AS v FROM generate_series(1, {rows}) i""")
    server.query("VACUUM")


def measure(scratch: Path, scale: float) -> None:
    data, log, cores = scratch / "skew", scratch / "log", len(os.sched_getaffinity(0))
    with closing(Threescore(data, log, cores, nodes=1)) as server:
        fill(server, int(ROWS_AT_SCALE_1 * scale))
    for threads in cores, 4 * cores:
        print(f"\n{f'{threads} threads':<26}{'even ms':>9}{'skewed':>9}{'ratio':>7}", end="")
        print("  busiest thread's share: even, skewed")
        with closing(Threescore(data, log, threads, nodes=1)) as server:
            for number, layout in enumerate(LAYOUTS):
                for name, sql in QUERIES.items():
                    even, even_share = time_query(server, sql.format(f"even{number}"))
                    skewed, share = time_query(server, sql.format(f"skewed{number}"))
                    print(
                        f"{f'{layout}: {name}':<26}{even:>9.1f}{skewed:>9.1f}"
                        f"{skewed / even:>7.2f}{even_share:>26.0%}{share:>8.0%}"
                    )

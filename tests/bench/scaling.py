"""How much of the machine we use: its memory's bandwidth, and its cores."""

import argparse
import os
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from bench import tpch
from bench.engines import Threescore
from bench.parts import define_parts
from bench.timing import load_seconds, milliseconds

CORES = len(os.sched_getaffinity(0))
RUNS = 5
ROWS_AT_SCALE_1 = 64_000_000
# The values are scattered over 41 bits, so they are held in 8 bytes and no zone is skipped.
SCANS = {
    "filter": "SELECT count(*) FROM numbers WHERE v BETWEEN 1000000000000 AND 1000001000000",
    "sum": "SELECT sum(v) FROM numbers",
}


def measure_bandwidth(scratch: Path, scale: float) -> None:
    rows = int(ROWS_AT_SCALE_1 * scale)
    values = np.arange(rows, dtype=np.int64)
    with (
        ThreadPoolExecutor(CORES) as pool,
        closing(Threescore(scratch / "data", scratch / "log", CORES, nodes=1)) as server,
    ):
        server.query(f"""CREATE TABLE numbers WITH (DISTRIBUTION = ROUND_ROBIN) AS
            SELECT i::bigint * 9000000011 % 2000000000003 AS v FROM generate_series(1, {rows}) i""")
        server.query("VACUUM")
        # Read as floats, for which NumPy's loop has the widest SIMD.
        shares = np.array_split(values.view(np.float64), CORES)
        plain = min(
            milliseconds(lambda _: list(pool.map(np.max, shares)), "")[0] for _ in range(4 * RUNS)
        )
        print(f"{CORES} threads read {values.nbytes / plain / 1e6:.1f} GB/s of plain memory.")
        for name, sql in SCANS.items():
            took = min(milliseconds(server.query, sql)[0] for _ in range(4 * RUNS))
            print(f"Our {name}: {values.nbytes / took / 1e6:.1f} GB/s, or {plain / took:.0%}.")


def measure_threads(scratch: Path, scale: float) -> None:
    """Servers that share nothing show what the machine's cores give, whatever the program."""
    workload = tpch.SUITE.workload(scale)
    with closing(Threescore(scratch / "0", scratch / "log", CORES, nodes=1)) as server:
        load_seconds(server, workload.tables, workload.folder)
    for copy in range(1, CORES + 1):
        shutil.copytree(scratch / "0", scratch / str(copy), copy_function=shutil.copy)
    with ExitStack() as stack, ThreadPoolExecutor(CORES) as pool:
        parallel, *singles = (
            stack.enter_context(closing(Threescore(scratch / str(n), scratch / f"log{n}", t, 1)))
            for n, t in enumerate([CORES] + [1] * CORES)
        )

        def turn(sql: str) -> Mapping[str, float]:
            together = pool.map(lambda single: milliseconds(single.query, sql)[0], singles)
            return {
                "together": max(together),
                "alone": milliseconds(singles[0].query, sql)[0],
                "shared": milliseconds(parallel.query, sql)[0],
            }

        turns = [[turn(q.sql) for _ in range(1 + RUNS)] for q in workload.queries.values()]
    alone, shared, together = (
        geometric_mean(min(times[way] for times in each) for each in turns)
        for way in ("alone", "shared", "together")
    )
    print(f"{workload.title}, geometric means: one thread takes {alone:.2f} ms.")
    print(f"{CORES} threads take {shared:.2f} ms: {alone / shared:.2f} times as fast.")
    print(
        f"{CORES} servers of one thread take {together:.2f} ms side by side:"
        f" the cores give {CORES * alone / together:.2f} times."
    )


def define(parser: argparse.ArgumentParser) -> None:
    parts = {"bandwidth": measure_bandwidth, "threads": measure_threads}
    define_parts(parser, parts, scale_help="of the data (1)")

"""TPC-H on several compute processes: their answers, their speed-up and where their time goes."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import CACHE, ROOT, inputs
from bench.engines import Threescore
from bench.tpch import TABLES

QUERIES = range(1, 23)
TIMED_RUNS = 5
ROUNDS = 2
ANSWER_NODES = (1, 2, 3, 6, 60)
REPORT_NODES = (2, 6, 20, 60)
PARTS = ("answers", "speed", "scaling", "report")


def define(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scale", type=float, default=10, metavar="N", help="for all but the answers (10)")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.set_defaults(run=run)


class Warehouse:
    """TPC-H, loaded once and served by any number of nodes."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.data, self._log = folder / f"sf{scale:g}", folder / "log"
        if self.data.exists():
            return
        csv = inputs.data_folder("tpch", scale, TABLES)
        with self.serve(nodes=1, threads=len(os.sched_getaffinity(0))) as server:
            for table in TABLES:
                server.load(table, csv / f"{table.name}.csv")
            server.query("VACUUM")  # So that no merge runs beside a measurement.

    @contextmanager
    def serve(self, nodes: int, threads: int = 1) -> Iterator[Threescore]:
        """`threads` is for each node."""
        with closing(Threescore(self.data, self._log, threads * nodes, nodes)) as server:
            yield server


def compute_pids(server: Threescore) -> list[int]:
    rows = server.query("SELECT pid FROM sys.dm_pdw_nodes WHERE type = 'COMPUTE'").rows
    return [int(str(pid)) for (pid,) in rows]


def pin(pid: int, cores: Sequence[int]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def cpu_milliseconds(pid: int) -> float:
    process_cpu_clock = ~pid << 3 | 2  # What clock_getcpuclockid gives on Linux.
    return time.clock_gettime(process_cpu_clock) * 1000


def private_megabytes(pid: int) -> float:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"Private_\w+: +(\d+) kB", rollup))) * 1024 / 1e6


def check_answers(warehouse: Warehouse) -> bool:
    answers = {}
    for nodes in ANSWER_NODES:
        with warehouse.serve(nodes) as server:
            answers[nodes] = [repr(server.query(inputs.query_text("tpch", n))) for n in QUERIES]
    differing = [
        f"Q{number} on {nodes} nodes"
        for nodes, texts in answers.items()
        for number, text, expected in zip(QUERIES, texts, answers[1], strict=True)
        if text != expected
    ]
    print(f"SF1 answers that differ on {ANSWER_NODES} nodes: {', '.join(differing) or 'none'}")
    return not differing


def best_milliseconds(server: Threescore, sql: str) -> float:
    times = []
    for _ in range(1 + TIMED_RUNS):
        start = time.perf_counter()
        server.query(sql)
        times.append((time.perf_counter() - start) * 1000)
    return min(times[1:])


def time_pinned(warehouse: Warehouse, nodes: int, threads: int) -> list[float]:
    """Each thread gets a core. The control node of a pool shares those of the pool."""
    cores = sorted(os.sched_getaffinity(0))[: nodes * threads]
    with warehouse.serve(nodes, threads) as server:
        pin(server.pid, cores)
        for index, pid in enumerate(compute_pids(server)):
            pin(pid, cores[index * threads : (index + 1) * threads])
        return [best_milliseconds(server, inputs.query_text("tpch", n)) for n in QUERIES]


def compare_speed(warehouse: Warehouse) -> None:
    pools = [(1, 1), (1, 2), (2, 1)]
    rounds = [[time_pinned(warehouse, *pool) for pool in pools] for _ in range(ROUNDS)]
    columns = [list(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]

    def report(label: str, one: float, threads: float, nodes: float) -> None:
        print(
            f"{label:<16}{one:>10.1f}{threads:>11.1f}{nodes:>10.1f}"
            f"{one / nodes:>10.2f}{nodes / threads:>14.2f}"
        )

    print(f"\n{'ms':<16}{'1 thread':>10}{'2 threads':>11}{'2 nodes':>10}", end="")
    print(f"{'speed-up':>10}{'over threads':>14}")
    for number, *times in zip(QUERIES, *columns, strict=True):
        report(f"Q{number}", *times)
    report("total", *map(sum, columns))
    report("geometric mean", *map(statistics.geometric_mean, columns))


def time_scaling(warehouse: Warehouse) -> None:
    print("\nseconds, until a query has answered")
    with warehouse.serve(nodes=1) as server:

        def administer(*command: str) -> None:
            program = str(ROOT / "build" / "threescore")
            arguments = [program, *command, "--dbname", server.address]
            subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)

        def report(label: str, *command: str) -> None:
            start = time.perf_counter()
            administer(*command)
            server.query("SELECT count(*) FROM lineitem")
            print(f"{label:<24}{time.perf_counter() - start:>8.3f}")

        report("1 to 6 nodes", "scale", "--nodes", "6")
        administer("pause")
        report("resume 6 nodes", "resume")
        idle = max(map(private_megabytes, compute_pids(server)))
        report("6 nodes to 1", "scale", "--nodes", "1")
    print(f"The largest idle node has {idle:.1f} MB of private memory.")


@dataclass(frozen=True)
class Usage:
    moved_megabytes: float
    busiest_milliseconds: float
    control_milliseconds: float


def usage_of(server: Threescore, sql: str) -> Usage:
    plan = server.query(f"EXPLAIN ANALYZE {sql}")  # It also fills the caches.
    moved = sum(map(int, re.findall(r"Moved Bytes: (\d+)", str(plan.rows))))
    pids = [server.pid, *compute_pids(server)]
    before = list(map(cpu_milliseconds, pids))
    for _ in range(TIMED_RUNS):
        server.query(sql)
    control, *nodes = (
        (cpu_milliseconds(pid) - start) / TIMED_RUNS
        for pid, start in zip(pids, before, strict=True)
    )
    return Usage(moved / 1e6, max(nodes), control)


def report_usage(warehouse: Warehouse) -> None:
    columns = []
    for nodes in REPORT_NODES:
        with warehouse.serve(nodes) as server:
            columns.append([usage_of(server, inputs.query_text("tpch", n)) for n in QUERIES])

    def report(label: str, row: Sequence[Usage]) -> None:
        cells = (
            f"{usage.moved_megabytes:>10.2f}{usage.busiest_milliseconds:>8.1f}"
            f"{usage.control_milliseconds:>8.1f}"
            for usage in row
        )
        print(f"{label:<6}{''.join(cells)}")

    def total(usages: Sequence[Usage]) -> Usage:
        return Usage(*map(sum, zip(*(vars(usage).values() for usage in usages), strict=True)))

    print("\nMB moved, and the CPU ms of the busiest compute node and of the control node")
    print(f"{'':<6}" + "".join(f"{f'{nodes} nodes':>26}" for nodes in REPORT_NODES))
    print(f"{'':<6}" + f"{'moved':>10}{'busiest':>8}{'control':>8}" * len(REPORT_NODES))
    for number, *row in zip(QUERIES, *columns, strict=True):
        report(f"Q{number}", row)
    report("total", [total(column) for column in columns])


def run(arguments: argparse.Namespace) -> int:
    measurements = {"speed": compare_speed, "scaling": time_scaling, "report": report_usage}
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        if "answers" in arguments.parts and not check_answers(Warehouse(Path(scratch), 1)):
            return 1
        print(f"TPC-H SF{arguments.scale:g}")
        for part, measure in measurements.items():
            if part in arguments.parts:
                measure(Warehouse(Path(scratch), arguments.scale))
    return 0

"""The bytes that TPC queries move: all round-robin, as advised, and as our other suites lay out."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bench import inputs, tpcds, tpch
from bench.engines import Table, Threescore
from bench.tpc import Suite

NODES = 6
LAST_REQUEST = "SELECT max(substr(request_id, 4)::bigint) FROM sys.dm_pdw_exec_requests"
MOVED = """SELECT sum(w.bytes_processed),
    sum(w.bytes_processed) FILTER (WHERE s.operation_type = 'ReturnOperation')
FROM sys.dm_pdw_dms_workers w JOIN sys.dm_pdw_request_steps s USING (request_id, step_index)
WHERE substr(request_id, 4)::bigint > {}"""
ADVICE = "SELECT table_name, recommended, statement FROM sys.distribution_advice ORDER BY 1"


def run_queries(server: Threescore, suite: Suite, label: str) -> float:
    """Returns the megabytes that crossed between nodes, the results included."""
    [(before,)] = server.query(LAST_REQUEST).rows
    start = time.perf_counter()
    for number in suite.queries:
        server.query(inputs.query_text(suite.name, number))
    seconds = time.perf_counter() - start
    moved, returned = (
        float(str(total)) / 1e6 for total in server.query(MOVED.format(before)).rows[0]
    )
    print(f"{label:<24}{moved:>10.2f}{returned:>12.2f}{seconds:>10.2f}", flush=True)
    return moved


def load(scratch: Path, name: str, tables: Sequence[Table], csv: Path) -> Threescore:
    server = Threescore(scratch / name, scratch / "log", threads=NODES, nodes=NODES)
    for table in tables:
        server.load(table, csv / f"{table.name}.csv")
    server.query("VACUUM")
    return server


def measure_suite(scratch: Path, suite: Suite, scale: float) -> None:
    tables = suite.tables()
    csv = inputs.data_folder(suite.name, scale, tables)
    print(
        f"\n{f'{suite.title}, {NODES} nodes':<24}{'MB moved':>10}{'of results':>12}{'seconds':>10}"
    )
    with closing(load(scratch, f"{suite.name}-usual", tables, csv)) as server:
        usual = run_queries(server, suite, "the suite's layout")

    round_robin = [replace(table, distribution="ROUND_ROBIN") for table in tables]
    with closing(load(scratch, f"{suite.name}-advised", round_robin, csv)) as server:
        before = run_queries(server, suite, "round-robin")
        start = time.perf_counter()
        advice = server.query(ADVICE).rows
        seconds = time.perf_counter() - start
        for _, _, statement in advice:
            if statement is not None:
                server.query(str(statement))
        after = run_queries(server, suite, "as advised")
    print(f"{before / after:.1f} times less; {after / usual:.2f} of the suite's layout")
    others = (f"{name} {how}" for name, how, _ in advice if how != "REPLICATE")
    print(f"The advice took {seconds:.1f} s. It replicates all but: {', '.join(others)}")


def measure(scratch: Path, scale: float) -> None:
    for suite in tpch.SUITE, tpcds.SUITE:
        measure_suite(scratch, suite, scale)

"""What the request history costs small queries, and that it stops growing."""

import re
import statistics
import time
from contextlib import closing
from pathlib import Path

import psycopg

from bench.engines import Threescore

TURNS = 150
QUERIES_PER_TURN = 200
QUERIES = {
    "SELECT 1": "SELECT 1",
    "lookup by key": "SELECT amount FROM events WHERE id = 4321",
    "grouping 10,000 rows": "SELECT kind, sum(amount) FROM events GROUP BY kind",
}
FILL = """CREATE TABLE events WITH (DISTRIBUTION = HASH (id)) AS
    SELECT id, id % 7 AS kind, id % 1000 AS amount FROM generate_series(1, 10000) id;
ALTER TABLE events ADD PRIMARY KEY (id)"""


def repeat(connection: psycopg.Connection, sql: str, times: int) -> None:
    """Through libpq alone, so that the client adds little."""
    text = sql.encode()
    for _ in range(times):
        if connection.pgconn.exec_(text).status != psycopg.pq.ExecStatus.TUPLES_OK:
            raise RuntimeError(connection.pgconn.get_error_message())


def compare(connection: psycopg.Connection, label: str, sql: str) -> None:
    """Short turns alternate on one connection, so that both meet the same noise."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(TURNS):
        for tracked in (turn % 2 == 0, turn % 2 != 0):
            connection.execute(f"SET track_requests = {tracked}".encode())
            start = time.perf_counter()
            repeat(connection, sql, QUERIES_PER_TURN)
            times[tracked].append((time.perf_counter() - start) * 1e6 / QUERIES_PER_TURN)
    cost = statistics.median(on / off for off, on in zip(*times.values(), strict=True)) - 1
    without, with_history = map(statistics.median, times.values())
    print(f"{label:<24}{without:>10.2f}{with_history:>10.2f}{cost:>8.1%}", flush=True)


def resident_megabytes(pid: int) -> float:
    [kilobytes] = re.findall(r"VmRSS:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def measure(scratch: Path, scale: float) -> None:
    with (
        closing(Threescore(scratch / "monitoring", scratch / "log", threads=2, nodes=1)) as server,
        psycopg.connect(server.address, autocommit=True) as connection,
    ):
        server.query(FILL)
        print(f"\n{'microseconds':<24}{'history off':>10}{'on':>9}{'cost':>8}")
        for label, sql in QUERIES.items():
            compare(connection, label, sql)
        connection.execute("RESET track_requests")
        before, more = resident_megabytes(server.pid), int(200_000 * scale)
        repeat(connection, QUERIES["lookup by key"], more)
        after = resident_megabytes(server.pid)
        print(f"Resident: {before:.1f} MB, and {after:.1f} MB after {more:,} more requests.")

"""Times what clients wait for, beside PostgreSQL: small queries, large results and the catalog."""

import argparse
import os
import re
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from bench import CACHE, ROOT, postgres
from bench.engines import PROGRAM, Threescore

PROGRAMS = Path("/usr/lib/postgresql/15/bin")

SALES = """CREATE TABLE {name} AS
  SELECT n AS id, date '2024-01-01' + n % 366 AS day, 'region ' || n % 8 AS region,
    (n % 5 + 1)::smallint AS quantity, (n * 37::bigint % 99991 / 100.0)::numeric(9,2) AS amount,
    timestamp '2024-01-01' + n * interval '6.1 seconds' AS paid, md5(n::text) AS receipt
  FROM generate_series(1, {rows}) n"""
LOOKUP = "\\set id random(1, 10000)\nSELECT region, amount FROM small WHERE id = :id"
TOTAL = """\\set days random(0, 300)
  SELECT count(*), sum(amount) FROM small WHERE day >= date '2024-01-01' + :days"""
GROUPS = """\\set least random(1, 3)
  SELECT region, sum(amount), avg(quantity) FROM small WHERE quantity >= :least
  GROUP BY 1 ORDER BY 2 DESC"""
SERIES = """\\set region random(0, 7)
  SELECT date_trunc('month', day), sum(amount) FROM small WHERE region = 'region ' || :region
  GROUP BY 1 ORDER BY 1"""
SMALL_QUERIES = {
    "Connecting": ("SELECT 1", "--connect"),
    "SELECT 1": ("SELECT 1", "--protocol=simple"),
    "Prepared lookup": (LOOKUP, "--protocol=prepared"),
    "Dashboard total": (TOTAL, "--protocol=simple"),
    "Dashboard groups": (GROUPS, "--protocol=simple"),
    "Dashboard series": (SERIES, "--protocol=simple"),
}
TABLE = """CREATE TABLE t{} (id bigint PRIMARY KEY, name varchar(40) NOT NULL, note text,
  amount numeric(9,2) DEFAULT 0, day date, at timestamptz, flag boolean, n integer)"""
CREATIONS_COMPARED = 100
DESCRIPTIONS = 20


@dataclass(frozen=True)
class Server:
    address: str
    pid: int

    def connect(self) -> psycopg.Connection[tuple[object, ...]]:
        return psycopg.connect(self.address, autocommit=True)

    def execute(self, *statements: str) -> None:
        with self.connect() as connection:
            for statement in statements:
                connection.execute(statement.encode())

    def run(self, program: str, *flags: str, script: str = "") -> str:
        command = [str(PROGRAMS / program), *flags, self.address]
        return subprocess.check_output(command, input=script, text=True)

    def cpu_seconds(self) -> float:
        """Of the process and its children, living or not."""
        ticks = 0
        for process in filter(str.isdigit, os.listdir("/proc")):
            fields = process_fields(int(process))
            if fields and self.pid in (int(process), int(fields[1])):
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")


def process_fields(pid: int) -> list[str]:
    """Those of /proc/PID/stat after the name, or none if it has ended."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def define(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", choices=["small", "fetch", "catalog"], help="one of the three parts")
    add("--seconds", type=int, default=2, metavar="N", help="of each run of a small query (2)")
    add("--rows", type=int, default=5_000_000, metavar="N", help="to fetch (5000000)")
    add("--tables", type=int, default=5000, metavar="N", help="in the catalog (5000)")
    add("--turns", type=int, default=3, metavar="N", help="of which the median counts (3)")
    add("--program", type=Path, default=PROGRAM, help="the server (build/threescore)")
    parser.set_defaults(run=run)


def heading(title: str, cpu_unit: str = "") -> None:
    cpu = f"{f'Server CPU ({cpu_unit})':>26}" if cpu_unit else ""
    print(f"\n{title:<40}{'Threescore':>12}{'PostgreSQL':>12}{'Ratio':>8}{cpu}")


def compare(
    label: str, servers: Sequence[Server], turns: int, measure: Callable[[Server], Sequence[float]]
) -> None:
    """Prints the medians of each figure. Sides take turns, so a busy spell slows them alike."""
    sides = zip(*([measure(server) for server in servers] for _ in range(turns)), strict=True)
    ours, theirs = ([statistics.median(f) for f in zip(*side, strict=True)] for side in sides)
    line = f"{label:<40}{ours[0]:>12.2f}{theirs[0]:>12.2f}{ours[0] / theirs[0]:>8.2f}"
    more = "".join(f"{a:>14.1f}{b:>12.1f}" for a, b in zip(ours[1:], theirs[1:], strict=True))
    print(line + more, flush=True)


def query_rate(script: str, flags: Sequence[str], server: Server) -> tuple[float, float]:
    """Gives thousands of queries a second, and the server's CPU microseconds for each."""
    before = server.cpu_seconds()
    output = server.run("pgbench", "--no-vacuum", "--file=-", *flags, script=script + ";\n")
    figures = re.search(r"actually processed: (\d+).*tps = ([\d.]+)", output, re.DOTALL)
    assert figures, output
    return float(figures[2]) / 1000, (server.cpu_seconds() - before) / int(figures[1]) * 1e6


def compare_small_queries(servers: Sequence[Server], seconds: int, turns: int) -> None:
    for server in servers:
        small = SALES.format(name="small", rows=10_000)
        server.execute(small, "ALTER TABLE small ADD PRIMARY KEY (id)", "VACUUM ANALYZE small")
    for clients in 1, 32:
        heading(f"Thousands a second, {clients} at a time", "µs each")
        for label, (script, mode) in SMALL_QUERIES.items():
            jobs = min(clients, len(os.sched_getaffinity(0)))
            flags = mode, f"--client={clients}", f"--jobs={jobs}", f"--time={seconds}"
            compare(label, servers, turns, partial(query_rate, script, flags))


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack("!i", 4 + len(body)) + body


def extended_query(sql: str, binary: bool) -> bytes:
    parse = message(b"P", b"\0" + sql.encode() + b"\0" + struct.pack("!h", 0))
    bind = message(b"B", b"\0\0" + struct.pack("!hhhh", 0, 0, 1, binary))
    return parse + bind + message(b"E", b"\0" + struct.pack("!i", 0)) + message(b"S")


def fetch_rate(request: bytes, rows: int, server: Server) -> tuple[float, float]:
    """Gives millions of rows a second, and the server's CPU nanoseconds for each.

    The bytes are read and dropped: a driver that parsed them would be slower than either server.
    """
    ready = message(b"Z", b"I")
    buffer, tail = memoryview(bytearray(1 << 20)), b""
    with server.connect() as connection, socket.socket(fileno=os.dup(connection.fileno())) as link:
        link.setblocking(True)
        before, start = server.cpu_seconds(), time.perf_counter()
        link.sendall(request)
        while not tail.endswith(ready) and (size := link.recv_into(buffer)):
            tail = (tail + buffer[max(0, size - 200) : size])[-200:]
        seconds, cpu = time.perf_counter() - start, server.cpu_seconds() - before
    if not tail.endswith(f" {rows}\0".encode() + ready):
        raise SystemExit(f"the result ended with {tail!r}")
    return rows / seconds / 1e6, cpu / rows * 1e9


def resident_megabytes(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def compare_fetching(servers: Sequence[Server], rows: int, turns: int) -> None:
    requests = {
        "Text": extended_query("SELECT * FROM large", binary=False),
        "Binary": extended_query("SELECT * FROM large", binary=True),
        "COPY, text": message(b"Q", b"COPY large TO STDOUT\0"),
        "COPY, CSV": message(b"Q", b"COPY large TO STDOUT (FORMAT csv)\0"),
        "COPY, binary": message(b"Q", b"COPY large TO STDOUT (FORMAT binary)\0"),
    }
    for server in servers:
        server.execute(SALES.format(name="large", rows=rows), "VACUUM ANALYZE large")
        server.execute("SELECT count(large.*) FROM large")  # Fills the caches.
    ours = servers[0].pid
    before = resident_megabytes(ours, "VmRSS")
    Path(f"/proc/{ours}/clear_refs").write_text("5")  # Forgets the peak.
    heading(f"Millions of rows a second, of {rows}", "ns a row")
    for label, request in requests.items():
        compare(label, servers, turns, partial(fetch_rate, request, rows))
    growth = resident_megabytes(ours, "VmHWM") - before
    print(f"{'Peak growth of memory (MB)':<40}{growth:>12.2f}")


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def create_tables(count: int, server: Server) -> tuple[float, float]:
    """Gives the milliseconds that one of the first tables took, and one of the last."""
    with server.connect() as connection:
        statements = (TABLE.format(n).encode() for n in range(count))
        times = [milliseconds(partial(connection.execute, sql)) for sql in statements]
    first, last = times[:CREATIONS_COMPARED], times[-CREATIONS_COMPARED:]
    return statistics.median(first), statistics.median(last)


def describe(before_each: str, server: Server) -> list[float]:
    script = "".join(f"{before_each}\n\\d t{n}\n" for n in range(DESCRIPTIONS))
    flags = "--no-psqlrc", "--set=ON_ERROR_STOP=1"
    return [milliseconds(partial(server.run, "psql", *flags, script=script)) / DESCRIPTIONS]


def get_columns(tables: str, calls: int, server: Server) -> list[float]:
    url = "jdbc:postgresql://{host}:{port}/{dbname}?user={user}&sslmode=disable"
    command = ["java", "-cp", "/usr/share/java/postgresql.jar", f"{ROOT}/tests/bench/Columns.java"]
    arguments = url.format_map(conninfo_to_dict(server.address)), tables, str(calls)
    return [float(subprocess.check_output([*command, *arguments]))]


def dump(server: Server) -> list[float]:
    return [milliseconds(partial(server.run, "pg_dump", "--schema-only"))]


def compare_catalogs(servers: Sequence[Server], tables: int, turns: int) -> None:
    heading(f"Milliseconds, with {tables} tables")
    created = {server: create_tables(tables, server) for server in servers}
    compare("CREATE TABLE, the first", servers, 1, lambda server: [created[server][0]])
    compare("CREATE TABLE, the last", servers, 1, lambda server: [created[server][1]])
    for server in servers:
        server.execute("VACUUM ANALYZE")
    change = "CREATE TABLE extra (n int); DROP TABLE extra;"
    compare("\\d name", servers, turns, partial(describe, ""))
    compare("CREATE, DROP and \\d name", servers, turns, partial(describe, change))
    compare("JDBC getColumns of one table", servers, turns, partial(get_columns, "t7", 51))
    compare("JDBC getColumns of all", servers, turns, partial(get_columns, "%", 3))
    compare("pg_dump --schema-only", servers, turns, dump)


def run(arguments: argparse.Namespace) -> int:
    threads = len(os.sched_getaffinity(0))
    print(f"{threads} threads; no TLS and no passwords")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
        ours = Threescore(scratch / "data", scratch / "log", threads, 1, arguments.program)
        stack.enter_context(closing(ours))
        theirs = stack.enter_context(postgres.serve("shared_buffers=1GB"))
        with psycopg.connect(theirs) as connection:
            postmaster = int(process_fields(connection.info.backend_pid)[1])
        plain = " sslmode=disable"
        servers = Server(ours.address + plain, ours.pid), Server(theirs + plain, postmaster)
        if arguments.only in (None, "small"):
            compare_small_queries(servers, arguments.seconds, arguments.turns)
        if arguments.only in (None, "fetch"):
            compare_fetching(servers, arguments.rows, arguments.turns)
        if arguments.only in (None, "catalog"):
            compare_catalogs(servers, arguments.tables, arguments.turns)
    return 0

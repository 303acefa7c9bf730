"""The server as a service: how soon it is ready, and what copies and connections cost it."""

import argparse
import os
import re
import resource
import signal
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench.cluster import Warehouse
from bench.engines import PROGRAM

PASSWORD = "bench"
STARTS = 5
IDLE_CONNECTIONS = 1000
MB = 1 << 20


def define(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scale", type=float, default=10, metavar="N", help="of the stored TPC-H data (10)")
    add("--cycles", type=int, default=100_000, metavar="N", help="of connecting (100,000)")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.set_defaults(run=run)


@dataclass(frozen=True)
class Footprint:
    resident_mb: float
    threads: int
    descriptors: int

    def __str__(self) -> str:
        return f"{self.resident_mb:.0f} MB, {self.threads} threads, {self.descriptors} descriptors"


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    ready_seconds: float

    def connect(self, sslmode: str = "disable") -> psycopg.Connection:
        address = f"host=127.0.0.1 port={self.port} user=postgres password={PASSWORD}"
        return psycopg.connect(address, sslmode=sslmode, autocommit=True)

    def footprint(self) -> Footprint:
        process = Path(f"/proc/{self.process.pid}")
        pages = int((process / "statm").read_text().split()[1])
        threads, descriptors = (len(os.listdir(process / name)) for name in ("task", "fd"))
        return Footprint(pages * resource.getpagesize() / MB, threads, descriptors)


@contextmanager
def serve(data: Path, *flags: str) -> Iterator[Server]:
    """Starts the server as systemd would, and times it until it says that it is ready."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        open(f"{scratch}/log", "w+") as log,
    ):
        manager.bind(f"{scratch}/notify")
        manager.settimeout(60)
        variables = {"NOTIFY_SOCKET": manager.getsockname(), "THREESCORE_PASSWORD": PASSWORD}
        start = time.perf_counter()
        process = subprocess.Popen(
            [PROGRAM, "serve", f"--data={data}", "--port=0", *flags],
            stderr=log,
            env=os.environ | variables,
        )
        try:
            while not (ready := re.search(rb"READY=1\n.* port (\d+)", manager.recv(4096))):
                pass
            yield Server(process, int(ready[1]), time.perf_counter() - start)
        finally:
            process.terminate()
            process.wait()


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def measure_starts(folder: Path, arguments: argparse.Namespace) -> bool:
    data = Warehouse(folder, arguments.scale).data
    print(
        f"Ready with TPC-H SF{arguments.scale:g} stored, median and worst of {STARTS} (under 1 s)"
    )
    worst = 0.0
    for nodes in 1, 3:
        for stop in signal.SIGTERM, signal.SIGKILL:
            seconds = []
            for _ in range(STARTS + 1):
                with serve(data, "--auth=trust", f"--nodes={nodes}") as server:
                    seconds.append(server.ready_seconds)
                    with server.connect() as connection:
                        connection.execute("CREATE TABLE IF NOT EXISTS starts (n int)")
                        for n in range(100):  # For a crash to leave in the metastore's log.
                            connection.execute("INSERT INTO starts VALUES (%s)", [n])
                    server.process.send_signal(stop)
                    server.process.wait()
            del seconds[0]  # It followed another kind of stop.
            worst = max(worst, *seconds)
            print(
                f"  nodes: {nodes}, after {stop.name}: {statistics.median(seconds) * 1000:.0f} ms,"
                f" {max(seconds) * 1000:.0f} ms"
            )
    print(f"  {verdict(worst < 1)}")
    return worst < 1


def measure_idle(folder: Path, _: argparse.Namespace) -> bool:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    print(f"{IDLE_CONNECTIONS:,} connections that have fetched 3,000 rows each (under 300 MB)")
    worst = 0.0
    for sslmode in "disable", "require":
        with serve(folder / "idle") as server, ExitStack() as connections:
            before = server.footprint()
            for _number in range(IDLE_CONNECTIONS):
                connection = connections.enter_context(server.connect(sslmode))
                connection.execute("SELECT n, md5(n::text) FROM generate_series(1, 3000) n")
            time.sleep(2)
            after = server.footprint()
        worst = max(worst, after.resident_mb)
        print(f"  sslmode={sslmode}: {after}; with none: {before}")
    print(f"  {verdict(worst < 300)}")
    return worst < 300


def cycle(port: int) -> None:
    """Speaks the protocol itself: a driver would take longer than the server."""
    startup, query = b"\0\3\0\0user\0postgres\0\0", b"SELECT count(*) FROM t\0"
    with socket.create_connection(("127.0.0.1", port)) as client:
        for kind, body in (b"", startup), (b"Q", query):
            client.sendall(kind + struct.pack("!i", 4 + len(body)) + body)
            reply = b""
            while not reply.endswith(b"Z\0\0\0\5I"):
                if not (more := client.recv(4096)):
                    raise RuntimeError(f"the server hung up after {reply!r}")
                reply += more
        if b"SELECT 1\0" not in reply:
            raise RuntimeError(f"the query failed: {reply!r}")
        client.sendall(b"X\0\0\0\4")
        client.recv(1)  # The server closes first, so the client does not run out of ports.


def measure_cycles(folder: Path, arguments: argparse.Namespace) -> bool:
    warm_up = arguments.cycles // 10
    print(f"{arguments.cycles:,} cycles of connect, query and disconnect (no growth)")
    with serve(folder / "cycles", "--auth=trust") as server:
        with server.connect() as connection:
            connection.execute("CREATE TABLE t AS SELECT generate_series(1, 1000) AS n")

        def footprint_after(cycles: int) -> Footprint:
            start = time.perf_counter()
            for _ in range(cycles):
                cycle(server.port)
            rate = cycles / (time.perf_counter() - start)
            time.sleep(2)
            footprint = server.footprint()
            print(
                f"  after {'' if cycles == warm_up else 'another '}{cycles:,}: {footprint}", end=""
            )
            print(f" ({rate:,.0f} a second)")
            return footprint

        before, after = footprint_after(warm_up), footprint_after(arguments.cycles)
    # The heap grows by huge pages.
    met = (
        after.resident_mb <= before.resident_mb + 4
        and after.threads <= before.threads
        and after.descriptors <= before.descriptors
    )
    print(f"  {verdict(met)}")
    return met


def measure_copies(folder: Path, arguments: argparse.Namespace) -> bool:
    data, backups = Warehouse(folder, arguments.scale).data, folder / "backups"
    print(f"Copies of TPC-H SF{arguments.scale:g}, median and worst of {STARTS} (under 1 s)")
    statements = [
        "CREATE RESTORE POINT point",
        "CREATE DATABASE restored FROM RESTORE POINT point",
        "CREATE DATABASE clone TEMPLATE postgres",
    ]
    seconds: dict[str, list[float]] = {statement: [] for statement in statements}

    def time_program(what: str, *words: str | Path) -> None:
        start = time.perf_counter()
        done = subprocess.run([PROGRAM, *words], check=True, capture_output=True, text=True)
        print(f"  {what}: {time.perf_counter() - start:.2f} s; {done.stdout.strip()}")

    with serve(data, "--auth=trust", "--restore-point-interval=0") as server:
        with server.connect() as connection:
            for _ in range(STARTS):
                for statement in statements:
                    start = time.perf_counter()
                    connection.execute(statement)
                    seconds[statement].append(time.perf_counter() - start)
                for kind in "RESTORE POINT point", "DATABASE restored", "DATABASE clone":
                    connection.execute(f"DROP {kind}")
        for statement, times in seconds.items():
            median = statistics.median(times)
            print(f"  {statement}: {median * 1000:.0f} ms, {max(times) * 1000:.0f} ms")
        for what in "first backup", "second backup":
            time_program(what, "backup", backups, "-h", "127.0.0.1", "-p", str(server.port))
    time_program("restore", "restore", backups, "--data", folder / "restored")
    met = max(map(max, seconds.values())) < 1
    print(f"  {verdict(met)}")
    return met


# Each prints its figures, and gives whether they meet their target.
PARTS: dict[str, Callable[[Path, argparse.Namespace], bool]] = {
    "start": measure_starts,
    "copies": measure_copies,
    "idle": measure_idle,
    "cycles": measure_cycles,
}


def run(arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as folder:
        met = [PARTS[part](Path(folder), arguments) for part in arguments.parts]
    return 0 if all(met) else 1

"""The sample and TPC-H under each storage option: size against CSV, and load time."""

import dataclasses
import os
import time
from contextlib import closing
from pathlib import Path

import psycopg

from bench import inputs
from bench.engines import Table, Threescore
from bench.tpch import TABLES

LOADS = 2
# The tables that have no column here get the default storage in place of an ordered one.
ORDER = {"lineitem": "l_shipdate", "orders": "o_orderdate", "sales": "product_key"}
OPTIONS = {
    "HEAP": "HEAP",
    "CLUSTERED COLUMNSTORE INDEX": "CLUSTERED COLUMNSTORE INDEX",
    "... ORDER": "CLUSTERED COLUMNSTORE INDEX ORDER ({order})",
    "CLUSTERED INDEX": "CLUSTERED INDEX ({order})",
    "COLUMNSTORE_ARCHIVE": "DATA_COMPRESSION = COLUMNSTORE_ARCHIVE",
}
SAMPLE_TABLES = """SELECT relname, substr(reloptions[1], length('distribution=') + 1),
        string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' GROUP BY 1, 2"""


def export_sample(server: Threescore, folder: Path) -> list[Table]:
    with psycopg.connect(server.address, dbname="sample") as connection:
        tables = [Table(*row) for row in connection.execute(SAMPLE_TABLES).fetchall()]
        for table in tables:
            rows = f"COPY (SELECT * FROM {table.name} ORDER BY 1) TO STDOUT (FORMAT csv, HEADER)"
            with connection.cursor().copy(rows.encode()) as copy:
                (folder / f"{table.name}.csv").write_bytes(b"".join(copy))
    return tables


def with_option(table: Table, option: str) -> Table:
    if "{order}" in option and table.name not in ORDER:
        return table
    option = option.format(order=ORDER.get(table.name))
    return dataclasses.replace(table, distribution=f"{table.distribution}, {option}")


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load(server: Threescore, tables: list[Table], folder: Path) -> tuple[float, float, int]:
    """Gives the seconds that it took, those of the server's CPU, and the bytes stored."""
    start, cpu = time.perf_counter(), cpu_seconds(server.pid)
    for table in tables:
        server.load(table, folder / f"{table.name}.csv")
    seconds, cpu = time.perf_counter() - start, cpu_seconds(server.pid) - cpu
    sizes = " + ".join(f"pg_table_size('{table.name}')" for table in tables)
    stored = int(str(server.query(f"SELECT {sizes}").rows[0][0]))
    server.query(f"DROP TABLE {', '.join(table.name for table in tables)}")
    return seconds, cpu, stored


def compare(server: Threescore, title: str, tables: list[Table], folder: Path) -> None:
    csv_bytes = sum((folder / f"{table.name}.csv").stat().st_size for table in tables)
    title = f"{title}, {csv_bytes / 1e6:.0f} MB of CSV"
    print(f"{title:<32}{'MB':>10}{'CSV / size':>12}{'load (s)':>10}{'CPU (s)':>10}")
    for label, option in OPTIONS.items():
        designed = [with_option(table, option) for table in tables]
        seconds, cpu, stored = min(load(server, designed, folder) for _ in range(LOADS))
        sizes = f"{stored / 1e6:>10.1f}{csv_bytes / stored:>12.1f}"
        print(f"{label:<32}{sizes}{seconds:>10.2f}{cpu:>10.2f}", flush=True)


def measure(scratch: Path, scale: float) -> None:
    threads = len(os.sched_getaffinity(0))
    with closing(Threescore(scratch / "data", scratch / "log", threads, 1, sample=True)) as server:
        compare(server, "Sample", export_sample(server, scratch), scratch)
        folder = inputs.data_folder("tpch", scale, TABLES)
        compare(server, f"TPC-H SF{scale:g}", list(TABLES), folder)

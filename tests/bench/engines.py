"""Threescore and DuckDB behind one interface, each on its own files and driven as its users do."""

import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import duckdb
import psycopg

from bench import ROOT

Row = tuple[object, ...]

PROGRAM = ROOT / "build" / "threescore"
COPY_BLOCK_BYTES = 128 * 1024


@dataclass(frozen=True)
class Table:
    name: str
    distribution: str
    columns: str
    # Only for Hyper and ClickHouse.
    key: str = ""
    order: str = ""

    def typed_columns(self) -> list[tuple[str, str]]:
        definitions = re.split(r",(?!\d)", self.columns.lower())
        return [(name, " ".join(kind)) for name, *kind in map(str.split, definitions)]

    def create(self) -> str:
        return f"CREATE TABLE {self.name} ({self.columns})"

    def create_distributed(self) -> str:
        return f"{self.create()} WITH (DISTRIBUTION = {self.distribution})"


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[Row]


class Loadable(Protocol):
    def load(self, table: Table, file: Path) -> None:
        """Creates the table and fills it durably, from CSV or Parquet."""


class Engine(Loadable, Protocol):
    def query(self, sql: str) -> Answer:
        """Plans and runs the query, and fetches all rows."""

    def disk_bytes(self) -> int: ...

    def close(self) -> None: ...


class Threescore:
    name = "Threescore"

    def __init__(
        self,
        data: Path,
        log: Path,
        threads: int,
        nodes: int,
        program: Path = PROGRAM,
        sample: bool = False,
        flags: Sequence[str] = (),
    ) -> None:
        """The nodes share `threads` between them."""
        self._data = data
        settings = {
            "data": data,
            "port": 0,
            "auth": "trust",
            "nodes": nodes,
            "threads": max(1, threads // nodes),
        }
        command = [str(program), "serve", *(["--sample"] if sample else []), *flags]
        with log.open("w") as output:
            self._server = subprocess.Popen(
                [*command, *(f"--{name}={value}" for name, value in settings.items())],
                stdout=output,
                stderr=output,
            )
        while not (listening := re.search(r"listening on \S+ port (\d+)\n", log.read_text())):
            if self._server.poll() is not None:
                raise RuntimeError(f"the server did not start:\n{log.read_text()}")
            time.sleep(0.01)
        self.pid = self._server.pid
        self.address = (
            f"host=127.0.0.1 port={listening[1]} user=postgres dbname=postgres sslmode=disable"
        )
        # Nothing is prepared or kept: like DuckDB, we parse and plan each run anew.
        self._connection = psycopg.connect(self.address, autocommit=True, prepare_threshold=None)
        self._connection.execute("SET plan_cache_mode = force_custom_plan")

    def load(self, table: Table, file: Path) -> None:
        cursor = self._connection.execute(table.create_distributed().encode())
        if file.suffix == ".parquet":
            cursor.execute(f"COPY {table.name} FROM '{file}' (FORMAT parquet)".encode())
            return
        statement = f"COPY {table.name} FROM STDIN (FORMAT csv, HEADER)"
        with file.open("rb", buffering=0) as csv, cursor.copy(statement.encode()) as copy:
            while block := csv.read(COPY_BLOCK_BYTES):
                copy.write(block)

    def query(self, sql: str) -> Answer:
        cursor = self._connection.execute(sql.encode())
        if cursor.description is None:
            return Answer([], [])
        return Answer([column.name for column in cursor.description], cursor.fetchall())

    def disk_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._data.rglob("*") if path.is_file())

    def close(self) -> None:
        self._connection.close()
        self._server.terminate()
        self._server.wait()


class DuckDB:
    name, version = "DuckDB", duckdb.__version__

    def __init__(self, file: Path, threads: int, settings: Sequence[str] = ()) -> None:
        self._file = file
        self._connection = duckdb.connect(
            file, config={"threads": threads, "autoinstall_known_extensions": False}
        )
        for setting in "enable_progress_bar = false", *settings:
            self._connection.execute(f"SET {setting}")

    def load(self, table: Table, file: Path) -> None:
        self._connection.execute(table.create().replace(" jsonb", " json"))
        form = "parquet" if file.suffix == ".parquet" else "csv, HEADER"
        self._connection.execute(f"COPY {table.name} FROM ? (FORMAT {form})", [str(file)])
        self._connection.execute("CHECKPOINT")

    def query(self, sql: str) -> Answer:
        cursor = self._connection.execute(sql)
        return Answer([column[0] for column in cursor.description], cursor.fetchall())

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """Another connection, for another thread."""
        return self._connection.cursor()

    def disk_bytes(self) -> int:
        return self._file.stat().st_size

    def close(self) -> None:
        self._connection.close()

"""Hyper and ClickHouse, each set up as its documentation advises.

They are told more than we are: keys, the columns that have no NULL, and for ClickHouse an order and
the strings that have few values. While they are timed, their rows are not made Python's objects.
"""

import re
from pathlib import Path
from typing import Any

import chdb
import chdb.session
import tableauhyperapi as hyper

from bench.engines import Table

# A query that takes longer is left out of that peer's figures.
PATIENCE_SECONDS = 30
LOW_CARDINALITY = 10_000


class PeerError(Exception):
    """The peer cannot run the query."""


class Hyper:
    name, version = "Hyper", hyper.__version__

    def __init__(self, folder: Path, threads: int) -> None:
        parameters = {"log_config": "", "hard_concurrent_query_thread_limit": str(threads)}
        # The oldest format, which is the default, has no 128-bit numerics.
        parameters["default_database_version"] = "3"
        telemetry = hyper.Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU
        self._process = hyper.HyperProcess(telemetry, parameters=parameters)
        self._connection = hyper.Connection(
            self._process.endpoint, folder / "data.hyper", hyper.CreateMode.CREATE_IF_NOT_EXISTS
        )

    def load(self, table: Table, file: Path) -> None:
        columns = [(name, kind.replace("jsonb", "json")) for name, kind in table.typed_columns()]
        source = f"external({hyper.escape_string_literal(str(file))}"
        if file.suffix == ".csv":
            described = ", ".join(f"{name} {kind}" for name, kind in columns)
            source += f", COLUMNS => DESCRIPTOR({described}), FORMAT => 'csv', HEADER => true"
        source += ")"
        tests = ", ".join(f"count({name}) = count(*)" for name, _ in columns)
        (full,) = self._connection.execute_list_query(f"SELECT {tests} FROM {source}")
        parts = [f"{n} {kind}{' NOT NULL' * f}" for (n, kind), f in zip(columns, full, strict=True)]
        self.run(
            f"CREATE TABLE {table.name} ({', '.join(parts)}, ASSUMED PRIMARY KEY ({table.key}))"
        )
        casts = ", ".join(f"{name}::{kind}" for name, kind in columns)
        self.run(f"INSERT INTO {table.name} SELECT {casts} FROM {source}")

    def run(self, sql: str) -> None:
        self._connection.execute_command(sql)

    def count_rows(self, sql: str) -> int:
        try:
            with self._connection.execute_query(sql) as result:
                return sum(1 for _ in result)
        except hyper.HyperException as error:
            raise PeerError(error.main_message) from error

    def close(self) -> None:
        self._connection.close()
        self._process.close()


class ClickHouse:
    name, version = "ClickHouse", chdb.engine_version

    _TYPES = {
        r"smallint": "Int16",
        r"int|integer": "Int32",
        r"bigint": "Int64",
        r"(?:decimal|numeric)(.*)": r"Decimal\1",
        r"double precision": "Float64",
        r"boolean": "Bool",
        r"date": "Date32",
        r"timestamp": "DateTime('UTC')",
        r"text|jsonb|(var)?char.*": "String",
    }
    # All but the last two make it answer as the SQL standard does.
    _SETTINGS = (
        "join_use_nulls = 1, group_by_use_nulls = 1, aggregate_functions_null_for_empty = 1,"
        " cast_keep_nullable = 1, intersect_default_mode = 'DISTINCT',"
        " except_default_mode = 'DISTINCT', union_default_mode = 'DISTINCT',"
        " joined_subquery_requires_alias = 0,"
        # It would remember which rows matched, and that is a kind of result cache.
        " use_query_condition_cache = 0, max_memory_usage = 12000000000"
    )

    def __init__(self, folder: Path, threads: int) -> None:
        self._session = chdb.session.Session(str(folder / "clickhouse"))
        self.run("CREATE DATABASE IF NOT EXISTS bench")
        self.run("USE bench")
        self.run(f"SET {self._SETTINGS}, max_threads = {threads}")

    def _type(self, kind: str) -> str:
        matches = ((re.fullmatch(pattern, kind), own) for pattern, own in self._TYPES.items())
        return next(match.expand(own) for match, own in matches if match)

    def load(self, table: Table, file: Path) -> None:
        columns = [(name, self._type(kind)) for name, kind in table.typed_columns()]
        structure = ", ".join(f"{name} Nullable({kind})" for name, kind in columns)
        form = "CSVWithNames" if file.suffix == ".csv" else "Parquet"
        source = f"file('{file}', {form}, $${structure}$$)"
        self.run("SET input_format_with_names_use_header = 0")
        facts = ", ".join(f"countIf({name} IS NULL), uniq({name})" for name, _ in columns)
        found = map(int, self._output(f"SELECT {facts} FROM {source}").split())
        parts = []
        for (name, kind), nulls, distinct in zip(columns, found, found, strict=True):
            coded = kind == "String" and distinct < LOW_CARDINALITY
            if kind == "Date32" and not self._output(
                f"FROM {source} SELECT 1 WHERE year({name}) < 1970 LIMIT 1"
            ):
                kind = "Date"
            kind = f"Nullable({kind})" if nulls else kind
            parts.append(f"{name} LowCardinality({kind})" if coded else f"{name} {kind}")
        order = f"ORDER BY ({table.order or table.key}) SETTINGS allow_nullable_key = 1"
        self.run(f"CREATE TABLE {table.name} ({', '.join(parts)}) ENGINE = MergeTree {order}")
        self.run(f"INSERT INTO {table.name} SELECT * FROM {source}")
        # Else its merges would run beside the queries.
        self.run(f"OPTIMIZE TABLE {table.name} FINAL")

    def _query(self, sql: str) -> Any:
        try:
            return self._session.query(sql, "TabSeparated")
        except RuntimeError as error:
            raise PeerError(str(error)) from error

    def _output(self, sql: str) -> bytes:
        return bytes(self._query(sql).bytes())

    def run(self, sql: str) -> None:
        self._query(sql)

    def count_rows(self, sql: str) -> int:
        self.run(f"SET max_execution_time = {PATIENCE_SECONDS}")
        return self._output(sql).count(b"\n")

    def close(self) -> None:
        self._session.close()


Peer = Hyper | ClickHouse
PEERS: dict[str, type[Peer]] = {"hyper": Hyper, "clickhouse": ClickHouse}

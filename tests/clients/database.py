"""A database on a running server, in each form that clients take its address."""

import os
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg

from clients import POSTGRES_PROGRAMS


def run(*command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Gives the output of a program that must succeed. `env` adds to the environment."""
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(command, input=stdin, env=environment, text=True, capture_output=True)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


@dataclass(frozen=True)
class Database:
    port: int
    password: str
    name: str = "postgres"
    user: str = "postgres"
    host: str = "127.0.0.1"

    @property
    def url(self) -> str:
        return f"postgresql://{self.user}:{self.password}@{self.host}:{self.port}/{self.name}"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "PGHOST": self.host,
            "PGPORT": str(self.port),
            "PGUSER": self.user,
            "PGPASSWORD": self.password,
            "PGDATABASE": self.name,
        }

    def connect(self, sslmode: str = "prefer") -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(self.url, autocommit=True, sslmode=sslmode)

    def execute(self, sql: str) -> None:
        with self.connect() as connection:
            connection.execute(sql.encode())

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connect() as connection:
            return connection.execute(sql.encode()).fetchall()

    def value(self, sql: str) -> Any:
        ((value,),) = self.rows(sql)
        return value

    def tool(self, name: str, *arguments: str | Path, stdin: str = "") -> str:
        """Runs one of PostgreSQL's programs, such as pg_dump, on this database."""
        return run(POSTGRES_PROGRAMS / name, *arguments, stdin=stdin, env=self.environment)

    def psql(self, script: str, *flags: str) -> str:
        """Gives the output of a script that must have no error."""
        return self.tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *flags, stdin=script)

    @contextmanager
    def sibling(self, name: str = "") -> Iterator["Database"]:
        """An empty database on the same server, which is dropped afterwards."""
        name = name or f"test_{uuid.uuid4().hex[:12]}"
        self.execute(f"CREATE DATABASE {name}")
        try:
            yield replace(self, name=name)
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

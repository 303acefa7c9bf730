"""The JDBC drivers, in a JVM inside this process. Java's objects are typed as Any."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jpype
import pytest

from clients import CACHE
from clients.database import Database

DRIVERS = {"debian": Path("/usr/share/java/postgresql.jar"), "newest": CACHE / "jdbc/newest.jar"}

Row = tuple[str | None, ...]


def java(name: str) -> Any:
    if not jpype.isJVMStarted():
        flags = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"
        jpype.startJVM(*flags, convertStrings=True, interrupt=False)
    return jpype.JClass(name)


@cache
def load_driver(version: str) -> Any:
    jar = java("java.io.File")(str(DRIVERS[version])).toURI().toURL()
    loader = java("java.net.URLClassLoader")([jar])
    return java("java.lang.Class").forName("org.postgresql.Driver", True, loader).newInstance()


@contextmanager
def connect(database: Database, version: str = "newest", options: str = "") -> Iterator[Any]:
    url = f"jdbc:postgresql://{database.host}:{database.port}/{database.name}"
    login = f"?user={database.user}&password={database.password}&{options}"
    with closing(load_driver(version).connect(url + login, None)) as connection:
        yield connection


def labels(result: Any) -> list[str]:
    about = result.getMetaData()
    return [about.getColumnLabel(i + 1) for i in range(about.getColumnCount())]


def read(result: Any) -> list[Row]:
    """Gives the remaining rows of a ResultSet, as text."""
    columns = range(1, result.getMetaData().getColumnCount() + 1)
    rows = []
    while result.next():
        rows.append(tuple(result.getString(i) for i in columns))
    return rows


def prepare(connection: Any, sql: str, *parameters: Any) -> Any:
    statement = connection.prepareStatement(sql)
    for i, parameter in enumerate(parameters):
        statement.setObject(i + 1, parameter)
    return statement


def query(connection: Any, sql: str, *parameters: Any) -> list[Row]:
    with closing(prepare(connection, sql, *parameters)) as statement:
        return read(statement.executeQuery())


def execute(connection: Any, *statements: str) -> None:
    with closing(connection.createStatement()) as statement:
        for sql in statements:
            statement.execute(sql)


@contextmanager
def fails_with(state: str) -> Iterator[None]:
    with pytest.raises(java("java.sql.SQLException")) as raised:
        yield
    assert raised.value.getSQLState() == state, raised.value

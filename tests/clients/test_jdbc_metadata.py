"""Every method of JDBC's DatabaseMetaData, beside PostgreSQL's answers."""

from collections.abc import Iterator
from typing import Any

import pytest

from clients import jdbc
from clients.database import Database

ANY = "%"
# Each with its arguments after the catalog, and a value that one of its rows must have.
LISTINGS: list[tuple[str, tuple[Any, ...], str]] = [
    ("getSchemas", ("arch%",), "archive"),
    ("getTables", ("public", ANY, None), "People who buy"),
    ("getTables", (None, ANY, ["TABLE", "VIEW"]), "Returned Line"),
    ("getTables", ("pg_catalog", "pg_class", None), "SYSTEM TABLE"),
    ("getColumns", ("public", ANY, ANY), "nextval('customer_id_seq'::regclass)"),
    ("getColumns", ("pg_catalog", "pg_attribute", ANY), "attnotnull"),
    ("getColumnPrivileges", ("public", "product", ANY), "stock"),
    ("getTablePrivileges", ("public", ANY), "PUBLIC"),
    ("getBestRowIdentifier", ("public", "order_line", 0, False), "line"),
    ("getVersionColumns", ("public", "orders"), "ctid"),
    ("getPrimaryKeys", ("public", "order_line"), "order_line_pkey"),
    ("getImportedKeys", ("public", "order_line"), "order_line_product_id_fkey"),
    ("getExportedKeys", ("public", "order_line"), "of_a_line"),
    ("getCrossReference", ("public", "customer", None, "public", "orders"), "customer_pkey"),
    ("getIndexInfo", ("public", "orders", False, True), "(status <> 'shipped'::status)"),
    ("getIndexInfo", ("public", "customer", True, False), "lower(email)"),
    ("getFunctions", ("public", ANY), "with_tax"),
    ("getFunctionColumns", ("public", ANY, ANY), "placed"),
    ("getProcedureColumns", ("public", ANY, ANY), "buyer"),
    ("getUDTs", ("public", ANY, None), "price"),
]
# Whose values tell how a server stores or numbers things.
PHYSICAL_COLUMNS = {"SPECIFIC_NAME", "CARDINALITY", "PAGES"}
# What the driver refuses on any server, or finds none of.
NO_ANSWER = {
    "getProcedures": ("public", ANY),
    "getSuperTypes": ("public", ANY),
    "getSuperTables": ("public", ANY),
    "getAttributes": ("public", ANY, ANY),
    "getPseudoColumns": ("public", ANY, ANY),
}
# Whose answers differ from server to server.
OF_THE_SERVER = {
    *("getCatalogs", "getConnection", "getDatabaseMinorVersion", "getDatabaseProductVersion"),
    *("getSchemas", "getTypeInfo", "getURL"),
}


@pytest.fixture(scope="module", params=jdbc.DRIVERS)
def both(request: pytest.FixtureRequest, shop: Database, postgres_shop: Database) -> Iterator[Any]:
    with (
        jdbc.connect(shop, request.param) as ours,
        jdbc.connect(postgres_shop, request.param) as theirs,
    ):
        yield ours.getMetaData(), theirs.getMetaData()


def answer(metadata: Any, method: str, *arguments: Any) -> Any:
    """Leaves out the schema sys, which PostgreSQL lacks."""
    try:
        result = getattr(metadata, method)(*arguments)
    except jdbc.java("java.sql.SQLFeatureNotSupportedException"):
        return "not supported"
    if not isinstance(result, jdbc.java("java.sql.ResultSet")):
        return result
    kept = [
        i for i, label in enumerate(jdbc.labels(result)) if label.upper() not in PHYSICAL_COLUMNS
    ]
    return [tuple(row[i] for i in kept) for row in jdbc.read(result) if "sys" not in row[:2]]


@pytest.mark.parametrize(("method", "arguments", "expected"), LISTINGS)
def test_lists_what_postgresql_has(both: Any, method: str, arguments: Any, expected: str) -> None:
    ours, theirs = (answer(metadata, method, None, *arguments) for metadata in both)
    assert any(expected in row for row in ours)
    assert sorted(ours, key=repr) == sorted(theirs, key=repr)


def test_every_other_method_answers_as_on_postgresql(both: Any) -> None:
    tested = OF_THE_SERVER | {method for method, _, _ in LISTINGS}
    calls = {name: (None, *arguments) for name, arguments in NO_ANSWER.items()}
    for method in jdbc.java("java.sql.DatabaseMetaData").class_.getDeclaredMethods():
        if method.getName() not in tested:
            calls.setdefault(method.getName(), (2,) * method.getParameterCount())
    ours, theirs = ({name: answer(m, name, *calls[name]) for name in calls} for m in both)
    assert ours == theirs
    assert len(ours) > 150
    assert (ours["getDatabaseMajorVersion"], ours["getMaxColumnNameLength"]) == (15, 63)
    assert ours["getMaxColumnsInIndex"] == 32
    assert "vacuum" in ours["getSQLKeywords"].split(",")


def test_tells_of_the_server(both: Any, shop: Database) -> None:
    ours, theirs = both
    version = ours.getDatabaseProductVersion()
    assert version.startswith(f"15.{ours.getDatabaseMinorVersion()}")
    assert str(shop.port) in ours.getURL() and ours.getConnection().getCatalog() == shop.name
    assert (shop.name,) in answer(ours, "getCatalogs")
    schemas = {name for name, _ in answer(ours, "getSchemas")}
    assert schemas == {"archive", "information_schema", "pg_catalog", "public"}
    types, their_types = ({row[0]: row for row in answer(m, "getTypeInfo")} for m in both)
    assert types.keys() >= {"int4", "serial", "numeric", "_text", "timestamptz", "status", "price"}
    assert types == {name: their_types.get(name) for name in types}

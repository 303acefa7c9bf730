"""Writes what DuckDB's extension for a suite holds into a folder: q01.sql and so on, and each
table's columns as TABLE.columns. Runs in the extension's own environment."""

import importlib.resources
import sys
from pathlib import Path

import duckdb

suite, folder = sys.argv[1], Path(sys.argv[2])
package = Path(str(importlib.resources.files(f"duckdb_extension_{suite}")))
(extension,) = package.rglob(f"{suite}.duckdb_extension")
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.load_extension(str(extension))
for number, text in connection.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall():
    (folder / f"q{number:02}.sql").write_text(text)

connection.execute(f"CALL {'dbgen' if suite == 'tpch' else 'dsdgen'}(sf = 0)")
for table, columns in connection.execute(
    """SELECT table_name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
    FROM duckdb_columns() WHERE NOT internal GROUP BY table_name"""
).fetchall():
    (folder / f"{table}.columns").write_text(columns)

"""Writes q01.sql to q22.sql into the given folder. Runs in the extension's own environment."""

import sys
from pathlib import Path

import duckdb
import duckdb_extension_tpch

(extension,) = Path(duckdb_extension_tpch.__file__).parent.rglob("tpch.duckdb_extension")
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.load_extension(str(extension))
for number, text in connection.execute("SELECT query_nr, query FROM tpch_queries()").fetchall():
    (Path(sys.argv[1]) / f"q{number:02}.sql").write_text(text)

"""TPC-H's data and query texts: made from packages on first use, and kept in the cache folder."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import CACHE
from bench.tpch_tables import TABLES


def _cached(name: str, fill: Callable[[Path], object]) -> Path:
    """A folder appears whole or not at all, so an interrupted run leaves no short file."""
    folder = CACHE / "tpch" / name
    if not folder.exists():
        print(f"Generating {folder}", flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch) / name
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def data_folder(scale: float) -> Path:
    """Holds TABLE.csv for each table, and load.sql, which loads them when psql runs it there."""

    def generate(folder: Path) -> None:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "csv", "--quiet", "-s", f"{scale:g}", "-o", folder], check=True)
        (folder / "load.sql").write_text(
            "".join(
                f"{table.create_distributed()};\n"
                f"\\copy {table.name} FROM '{table.name}.csv' (FORMAT csv, HEADER)\n"
                for table in TABLES
            )
        )

    return _cached(f"sf{scale:g}", generate)


def query_text(number: int) -> str:
    python = CACHE / "venv" / "tpch-queries" / "bin" / "python"
    script = Path(__file__).with_name("tpch_export_queries.py")
    folder = _cached("queries", lambda into: subprocess.run([python, script, into], check=True))
    return (folder / f"q{number:02}.sql").read_text()

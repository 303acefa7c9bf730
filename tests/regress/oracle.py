"""PostgreSQL's side of a file, which is recorded once and then read from the cache."""

import hashlib
import json
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import ROOT
from psycopg2.extensions import cursor as Cursor

from regress import suite
from regress.session import Outcome, new_database, run

_FORMAT = 2
_HAS_PLAN = re.compile(
    r"(select|with|values|table|insert|update|delete|merge|execute)\b|\(|create (\w+ )?table .* as "
)


@dataclass(frozen=True)
class Expectation:
    outcome: Outcome
    reads: frozenset[str]  # The tables in PostgreSQL's plan, so also those behind a view.
    writes: frozenset[str]


def _cache_file(script: Sequence[suite.Statement]) -> Path:
    digest = hashlib.sha256(repr((_FORMAT, [(s.sql, s.copy_data) for s in script])).encode())
    return suite.FOLDER / f"{script[-1].file}-{digest.hexdigest()[:16]}.pickle"


def _plan_nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _plan_nodes(part)


def _expect(cursor: Cursor, statement: suite.Statement) -> Expectation:
    plan = Outcome()
    if _HAS_PLAN.match(statement.outline):
        plan = run(cursor, statement, prefix="EXPLAIN (FORMAT JSON) ")
    parts = [part for (text,) in plan.rows for part in _plan_nodes(json.loads(text or ""))]
    nodes = [part for part in parts if "Relation Name" in part]
    # Without a plan, any word may be a table.
    words = re.findall(r"\w+", statement.sql.lower()) if plan.state else []
    return Expectation(
        run(cursor, statement),
        frozenset([*words, *(node["Relation Name"] for node in nodes)]),
        frozenset(node["Relation Name"] for node in nodes if "Operation" in node),
    )


def record(file: str) -> None:
    """Uses the server that the PG* variables name."""
    script = suite.script(file)
    with new_database("", f"regress_{file}".replace(".", "_"), seconds=60) as cursor:
        expectations = [_expect(cursor, statement) for statement in script]
    _cache_file(script).write_bytes(pickle.dumps(expectations))


def load(scripts: Sequence[Sequence[suite.Statement]]) -> list[list[Expectation]]:
    if missing := [script[-1].file for script in scripts if not _cache_file(script).exists()]:
        print("Recording PostgreSQL's answers for", *missing, flush=True)
        code = "import sys, regress.oracle as o; [o.record(file) for file in sys.argv[1:]]"
        command = [str(ROOT / "tests/sql/with_postgres"), sys.executable, "-B", "-c", code]
        subprocess.run(
            [*command, *missing], cwd=ROOT / "tests", check=True, stdout=subprocess.DEVNULL
        )
    return [pickle.loads(_cache_file(script).read_bytes()) for script in scripts]

"""Runs the comparison. PostgreSQL is the server that the PG* variables name.

Each round has its own seed, from which its tables, their distributions and its queries follow. The
output for a difference is a script that reproduces it.
"""

import argparse
import os
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

import psycopg2
from harness import connect, serve
from psycopg2.extensions import cursor as Cursor

from differential.queries import QueryMaker
from differential.tables import make_tables

NODE_COUNTS = (1, 3, 1, 2, 7)
QUERIES_PER_ROUND = 50
SHOWN_PER_ROUND = 2
SCHEMA = f"differential_{os.getpid()}"

Row = tuple[object, ...]


@dataclass(frozen=True)
class Answer:
    columns: list[tuple[str, int]]
    rows: list[Row]


def ask(cursor: Cursor, sql: str) -> Answer | str:
    """The answer, or the error."""
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        return f"{error.pgcode}: {error.diag.message_primary or error}"
    columns = [(column.name, column.type_code) for column in cursor.description or ()]
    return Answer(columns, cursor.fetchall())


def difference(expected: Answer, actual: Answer | str, ordered: bool) -> str | None:
    """Numerics compare by value: which of 1.0 and 1.00 stands for their group is open."""
    if isinstance(actual, str):
        return actual
    if actual.columns != expected.columns:
        return f"columns {actual.columns}, not {expected.columns}"
    wanted, got = Counter(expected.rows), Counter(actual.rows)
    if wanted != got:
        return f"missing {(wanted - got).most_common(4)}, extra {(got - wanted).most_common(4)}"
    return "wrong order" if ordered and actual.rows != expected.rows else None


def run_round(seed: int, size: int, postgres: Cursor, ours: Cursor) -> Counter[str]:
    random = Random(seed)
    tables = make_tables(random)
    for cursor in (postgres, ours):
        cursor.execute(f"CREATE SCHEMA {SCHEMA}; SET search_path = {SCHEMA}")
        for table in tables:
            cursor.execute("; ".join(table.statements(distributed=cursor is ours)))

    counts: Counter[str] = Counter()
    reports = []
    for _ in range(QUERIES_PER_ROUND):
        sql, ordered = QueryMaker(random, budget=random.randint(2, size)).make()
        expected = ask(postgres, sql)
        if isinstance(expected, str):
            counts["refused by PostgreSQL"] += 1
        elif problem := difference(expected, ask(ours, sql), ordered):
            counts["different"] += 1
            reports.append(f"{sql};\n-- {problem}")
            if ours.connection.closed:
                reports = reports[-1:]
                break
        else:
            counts["equal"] += 1

    if reports:
        print(f"-- Seed {seed}, with --nodes {NODE_COUNTS[seed % len(NODE_COUNTS)]}")
        for table in tables:
            print(*table.statements(distributed=True), sep=";\n", end=";\n")
        print(*sorted(reports, key=len)[:SHOWN_PER_ROUND], sep="\n", flush=True)
    for cursor in (postgres, ours):
        cursor.execute(f"DROP SCHEMA {SCHEMA} CASCADE")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("program", type=Path, help="the threescore program")
    parser.add_argument("--seed", type=int, default=0, help="of the first round")
    parser.add_argument("--rounds", type=int, default=60, help=f"of {QUERIES_PER_ROUND} queries")
    parser.add_argument("--size", type=int, default=20, help="how large a query may be")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        postgres = stack.enter_context(connect("options='-c statement_timeout=1s -c jit=off'"))
        addresses = [
            stack.enter_context(serve(options.program, f"--nodes={n}")) for n in NODE_COUNTS
        ]
        servers = [stack.enter_context(connect(address)) for address in addresses]
        for seed in range(options.seed, options.seed + options.rounds):
            counts += run_round(seed, options.size, postgres, servers[seed % len(servers)])
    print("--", ", ".join(f"{number} {outcome}" for outcome, number in counts.most_common()))
    # A run in which PostgreSQL refuses much has compared little.
    return int(counts["different"] > 0 or counts["equal"] < 0.9 * counts.total())


if __name__ == "__main__":
    sys.exit(main())

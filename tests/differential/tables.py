"""Small random tables with NULLs, duplicates and skew."""

from dataclasses import dataclass
from enum import Enum
from random import Random


class Kind(Enum):
    """Types that can stand for one another, by the name that a NULL is cast to."""

    INTEGER = "int"
    NUMERIC = "numeric"
    TEXT = "text"
    DATE = "date"
    BOOLEAN = "boolean"


# Few values, so that joins match and groups repeat. The first are drawn most often.
LITERALS = {
    Kind.INTEGER: ["1", "2", "3", "0", "4", "5", "(-1)", "7", "300"],
    Kind.NUMERIC: ["1.0", "2.50", "2.00", "0.0", "(-1.25)", "3.0"],
    Kind.TEXT: ["'a'::text", "'b'::text", "'ab'::text", "''::text", "'B'::text", "'a '::text"],
    Kind.DATE: ["date '2020-01-01'", "date '2020-01-02'", "date '1999-12-31'"],
    Kind.BOOLEAN: ["true", "false"],
}

COLUMNS = {
    "a": (Kind.INTEGER, ["int"]),
    "b": (Kind.INTEGER, ["int", "bigint"]),
    "c": (Kind.INTEGER, ["smallint", "int", "bigint"]),
    "n": (Kind.NUMERIC, ["numeric(6,2)", "numeric"]),
    "s": (Kind.TEXT, ["text", "varchar(4)"]),
    "d": (Kind.DATE, ["date"]),
    "f": (Kind.BOOLEAN, ["boolean"]),
}

LARGE_TABLE = "t5"
ROW_COUNTS = {
    "t0": (0, 2),
    "t1": (3, 8),
    "t2": (5, 12),
    "t3": (8, 16),
    "t4": (20, 40),
    LARGE_TABLE: (40, 150),
}


def literal(random: Random, kind: Kind, null_share: float = 0.05, skew: float = 1.5) -> str:
    if random.random() < null_share:
        return f"NULL::{kind.value}"
    values = LITERALS[kind]
    return values[int(random.random() ** skew * len(values))]


@dataclass(frozen=True)
class Table:
    create: str
    distribution: str
    inserts: list[str]

    def statements(self, *, distributed: bool) -> list[str]:
        clause = f" WITH (DISTRIBUTION = {self.distribution})" if distributed else ""
        return [self.create + clause, *self.inserts]


def make_table(random: Random, name: str) -> Table:
    null_shares = {column: random.choice([0, 0.1, 0.4]) for column in COLUMNS}
    definitions = [
        f"{column} {random.choice(types)}{'' if null_shares[column] else ' NOT NULL'}"
        for column, (_, types) in COLUMNS.items()
    ]
    skew = random.choice([1, 2, 5])
    rows = [
        ", ".join(literal(random, kind, null_shares[c], skew) for c, (kind, _) in COLUMNS.items())
        for _ in range(random.randint(*ROW_COUNTS[name]))
    ]
    cut = random.randint(0, len(rows))
    other_keys = ", ".join(random.sample(list(COLUMNS), random.randint(1, 2)))
    return Table(
        create=f"CREATE TABLE {name} ({', '.join(definitions)})",
        distribution=random.choice(["HASH(a)", f"HASH({other_keys})", "ROUND_ROBIN", "REPLICATE"]),
        inserts=[
            f"INSERT INTO {name} VALUES ({'), ('.join(part)})"
            for part in (rows[:cut], rows[cut:])
            if part
        ],
    )


def make_tables(random: Random) -> list[Table]:
    return [make_table(random, name) for name in ROW_COUNTS]

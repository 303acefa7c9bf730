"""What partitions cost, from none to 10,000: loading, reading, splitting and switching."""

import os
from contextlib import closing
from pathlib import Path

from bench.engines import Threescore
from bench.keys import seconds

COUNTS = (1, 100, 10_000)
ROWS_PER_SCALE = 5_000_000
KEYS = 1_000_000
COLUMNS = "(id bigint, key int, amount numeric(9,2))"
# The keys of `source` come in no order, which is the hardest case for a load.
SOURCE = """INSERT INTO source SELECT i, i * 48271 % {keys}, i % 9973 / 100.0
    FROM generate_series(1::bigint, {rows}) i"""
STEPS = {
    "Load": "INSERT INTO fact SELECT * FROM source",
    "VACUUM": "VACUUM fact",
    "Read all, the first time": "SELECT sum(amount) FROM fact",
    "Read all": "SELECT sum(amount) FROM fact",
    "Read one key": "SELECT sum(amount) FROM fact WHERE key = 777",
    "Insert one row": "INSERT INTO fact VALUES (0, 777, 1)",
    "SPLIT the first": "ALTER TABLE fact SPLIT RANGE (50)",
    "SWITCH it out": "ALTER TABLE fact SWITCH PARTITION 1 TO old",
}


def time_steps(server: Threescore, partitions: int) -> list[float]:
    boundaries = ", ".join(str(KEYS * i // partitions) for i in range(1, partitions))
    server.query(
        f"""CREATE TABLE old {COLUMNS} WITH (DISTRIBUTION = HASH (id));
        CREATE TABLE fact {COLUMNS} WITH (DISTRIBUTION = HASH (id),
            PARTITION (key RANGE RIGHT FOR VALUES ({boundaries})))"""
    )
    times = [seconds(server.query, sql) for sql in STEPS.values()]
    server.query("DROP TABLE fact, old")
    return times


def measure(scratch: Path, scale: float) -> None:
    threads, rows = len(os.sched_getaffinity(0)), int(ROWS_PER_SCALE * scale)
    with closing(Threescore(scratch / "data", scratch / "log", threads, 1)) as server:
        server.query(f"CREATE TABLE source {COLUMNS}; {SOURCE.format(keys=KEYS, rows=rows)}")
        columns = [time_steps(server, count) for count in COUNTS]
    print(f"{f'{rows} rows (ms); partitions:':<32}", *(f"{count:>10}" for count in COUNTS))
    for label, *times in zip(STEPS, *columns, strict=True):
        print(f"{label:<32}", *(f"{taken * 1e3:>10.1f}" for taken in times))

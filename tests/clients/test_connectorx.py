"""connectorx, which wraps a query to count its rows and to cut it into ranges."""

from typing import Literal

import connectorx
import pytest

from clients.database import Database
from clients.kinds import KINDS

Protocol = Literal["binary", "csv", "cursor", "simple"]
PROTOCOLS = "binary", "csv", "cursor", "simple"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_reads_values(shop: Database, protocol: Protocol) -> None:
    names = "flag", "small", "big", "single", "wide", "exact", "word", "day", "moment", "instant"
    query = f"SELECT {', '.join(names)} FROM kinds ORDER BY id"
    table = connectorx.read_sql(shop.url, query, protocol=protocol, return_type="arrow")
    assert table.to_pylist() == [{name: KINDS[name] for name in names}, dict.fromkeys(names)]


def test_reads_ranges_in_parallel_into_pandas(database: Database) -> None:
    database.execute("CREATE TABLE t AS SELECT n, 'w' || n AS w FROM generate_series(1, 50000) n")
    frame = connectorx.read_sql(database.url, "SELECT * FROM t", partition_on="n", partition_num=4)
    assert sorted(zip(frame["n"], frame["w"], strict=True)) == [
        (n, f"w{n}") for n in range(1, 50_001)
    ]

"""pgbench: its own load, then its TPC-B script in each query mode."""

import pytest

from clients.database import Database

TOTALS = """SELECT (SELECT sum(abalance) FROM pgbench_accounts),
  (SELECT sum(tbalance) FROM pgbench_tellers), (SELECT sum(bbalance) FROM pgbench_branches),
  sum(delta), count(*) FROM pgbench_history"""


@pytest.fixture
def bank(database: Database) -> Database:
    database.tool("pgbench", "--initialize")
    return database


def test_initialises_again_on_the_server_with_foreign_keys(bank: Database) -> None:
    assert bank.value("SELECT count(*) FROM pgbench_accounts") == 100_000
    bank.tool("pgbench", "--initialize", "--init-steps=dtGvpf", "--scale=2")
    accounts = (
        "SELECT count(DISTINCT aid), max(bid), max(octet_length(filler)) FROM pgbench_accounts"
    )
    assert bank.rows(accounts) == [(200_000, 2, 84)]
    keys = "SELECT contype, count(*) FROM pg_constraint WHERE conname ~ '^pgbench' GROUP BY 1"
    assert dict(bank.rows(keys)) == {"p": 3, "f": 5}


@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
def test_transfers_add_up(bank: Database, mode: str) -> None:
    output = bank.tool("pgbench", f"--protocol={mode}", "--client=4", "--transactions=25")
    assert "actually processed: 100/100" in output
    ((accounts, tellers, branches, history, count),) = bank.rows(TOTALS)
    assert accounts == tellers == branches == history
    assert count == 100


def test_runs_a_pipeline(database: Database) -> None:
    database.execute("CREATE TABLE t (client int)")
    script = "\\startpipeline\n" + "INSERT INTO t VALUES (:client_id);\n" * 5 + "\\endpipeline\n"
    flags = "--no-vacuum", "--protocol=prepared", "--client=2", "--transactions=10", "--file=-"
    database.tool("pgbench", *flags, stdin=script)
    assert dict(database.rows("SELECT client, count(*) FROM t GROUP BY 1")) == {0: 50, 1: 50}

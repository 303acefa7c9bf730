"""pg_dump, pg_restore and pg_dumpall: from PostgreSQL into Threescore, and from there onwards."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import harness
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from clients import FOLDER
from clients.database import Database

LEDGER = (FOLDER / "ledger.sql").read_text()
RELATIONS = """
SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'v', 'm') AND relispopulated
  AND nspname IN ('books', 'public', 'Odd Names')"""
# What PostgreSQL does not have.
DESIGNED = """
CREATE TABLE fact (id bigint NOT NULL, "Shop" int, day date, amount decimal(9,2))
WITH (DISTRIBUTION = HASH ("Shop", id), CLUSTERED COLUMNSTORE INDEX ORDER (day),
      PARTITION (day RANGE RIGHT FOR VALUES ('2024-01-01', '2025-01-01')));
CREATE TABLE shop (id int IDENTITY(10, 5), name text, PRIMARY KEY NONCLUSTERED (name) NOT ENFORCED)
WITH (DISTRIBUTION = REPLICATE, HEAP);
ALTER TABLE shop SET (fillfactor = 50);
CREATE TABLE staging (line text);
ALTER TABLE staging ADD FOREIGN KEY (line) REFERENCES shop (name) NOT ENFORCED;
CREATE MATERIALIZED VIEW daily WITH (DISTRIBUTION = HASH (day)) AS
SELECT day, sum(amount) FROM fact GROUP BY day;
INSERT INTO fact SELECT n, n % 7, date '2023-12-25' + n, n / 4.0 FROM generate_series(1, 500) n;
INSERT INTO shop (name) VALUES ('twin'), ('twin');
INSERT INTO staging VALUES ('no such shop');
REFRESH MATERIALIZED VIEW daily;
"""
GUARDED = """
CREATE TABLE pay (who name, amount int);
INSERT INTO pay VALUES ('clerk', 1), ('chief', 9);
CREATE TABLE deputy (who name, stands_for name);
CREATE VIEW low_pay WITH (security_barrier) AS SELECT * FROM pay WHERE amount < 5 WITH CHECK OPTION;
CREATE ROLE staff;
CREATE ROLE clerk LOGIN PASSWORD 'secret' CONNECTION LIMIT 3 IN ROLE staff;
ALTER ROLE clerk SET search_path = public;
COMMENT ON ROLE staff IS 'Everyone';
ALTER TABLE deputy OWNER TO clerk;
GRANT SELECT, UPDATE (amount) ON pay TO staff;
GRANT SELECT ON low_pay TO clerk WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO staff;
ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON pay TO staff USING (who = current_user OR
  EXISTS (SELECT FROM deputy d WHERE d.who = current_user AND stands_for = pay.who))
  WITH CHECK (amount BETWEEN 0 AND 5);
COMMENT ON POLICY own ON pay IS 'And of those they stand in for';
"""


def comparable(script: str) -> list[str]:
    """A dump's lines, less its random key and its comments, and with each table's rows sorted."""
    script = re.sub(
        r"(?ms)(?<=FROM stdin;\n)(.*?)(?=^\\\.$)",
        lambda rows: "".join(sorted(rows[1].splitlines(keepends=True))),
        script,
    )
    return [line for line in script.splitlines() if not re.match(r"--|\\(un)?restrict|$", line)]


def dump(database: Database, *flags: str) -> list[str]:
    return comparable(database.tool("pg_dump", *flags))


def contents(database: Database) -> dict[str, list[Any]]:
    return {
        name: sorted(database.rows(f"SELECT r::text FROM {name} r"))
        for (name,) in database.rows(RELATIONS)
    }


def in_postgres_terms(lines: list[str]) -> str:
    """Without what only Threescore says: the default distribution and its access method."""
    script = "\n".join(lines)
    script = re.sub(r"\n(WITH )?\(?distribution=round_robin\)", "", script)
    return script.replace("distribution=round_robin, ", "").replace("= columnstore;", "= heap;")


@pytest.fixture(scope="module")
def original(postgres: Database) -> Iterator[Database]:
    with postgres.sibling() as made:
        made.psql(LEDGER)
        yield made


@pytest.fixture(scope="module")
def ledger(server: Database) -> Iterator[Database]:
    with server.sibling() as made:
        made.psql(LEDGER)
        yield made


def assert_is_the_ledger(database: Database, original: Database) -> None:
    assert contents(database) == contents(original)
    assert database.rows("SELECT label, balance FROM books.balances ORDER BY id") == [
        ("cash: Kasse", 119),
        ("bank: Bänke", -2380),
        ("loan: Darlehen", 59.5),
    ]
    # Sequences go on from where they were, and constraints hold.
    entry = "INSERT INTO books.entry (account, gross) VALUES ({}) RETURNING id, line, voucher, net"
    assert database.rows(entry.format("1, 238")) == [(1040, 5, 80, 200)]
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        database.rows(entry.format("99, 1"))
    with pytest.raises(psycopg.errors.CheckViolation):
        database.rows(entry.format("1, 0"))


@pytest.mark.parametrize("flags", ["", "--inserts", "--column-inserts"])
@pytest.mark.parametrize("source", ["original", "ledger"])
def test_script(
    source: str, flags: str, database: Database, original: Database, request: pytest.FixtureRequest
) -> None:
    database.psql(request.getfixturevalue(source).tool("pg_dump", *flags.split()))
    assert_is_the_ledger(database, original)


@pytest.mark.parametrize(
    ("dumping", "restoring"),
    [("-Fc", "--single-transaction"), ("-Fd -j3", "-j3"), ("-Ft", "--no-owner")],
)
@pytest.mark.parametrize("source", ["original", "ledger"])
def test_archive(
    source: str,
    dumping: str,
    restoring: str,
    database: Database,
    original: Database,
    tmp_path: Path,
    request: pytest.FixtureRequest,
) -> None:
    archive = tmp_path / "archive"
    request.getfixturevalue(source).tool("pg_dump", *dumping.split(), "-f", archive)
    database.tool("pg_restore", "--exit-on-error", *restoring.split(), "-d", database.name, archive)
    assert_is_the_ledger(database, original)


def test_script_with_every_name_quoted(database: Database, original: Database) -> None:
    database.psql(original.tool("pg_dump", "--quote-all-identifiers"))
    assert_is_the_ledger(database, original)


def test_second_dump_equals_the_first(ledger: Database, database: Database) -> None:
    database.psql(ledger.tool("pg_dump"))
    assert dump(database) == dump(ledger)


def test_dump_is_postgres_own(
    original: Database, database: Database, postgres_database: Database
) -> None:
    script = original.tool("pg_dump")
    database.psql(script)
    postgres_database.psql(script)
    # Not PostgreSQL's first dump: it prints some expressions anew once it has read them back.
    first, second = set(dump(original)), set(dump(postgres_database))
    ours = in_postgres_terms(dump(database)).splitlines()
    assert [line for line in ours if line not in first | second] == []
    assert len(ours) == len(dump(original))


def test_clean_replaces_everything(ledger: Database, database: Database, tmp_path: Path) -> None:
    database.psql(ledger.tool("pg_dump"))
    database.execute("DELETE FROM books.entry; ALTER TABLE books.account ADD extra int")
    database.psql(ledger.tool("pg_dump", "--clean"))
    assert dump(database) == dump(ledger)
    database.execute("DROP MATERIALIZED VIEW books.largest")
    archive = tmp_path / "archive"
    ledger.tool("pg_dump", "-Fc", "-f", archive)
    database.tool("pg_restore", "-e", "--clean", "--if-exists", "-d", database.name, archive)
    assert dump(database) == dump(ledger)


def test_create_makes_the_database(original: Database, server: Database) -> None:
    if server.port == original.port:
        pytest.skip("the name is taken")
    server.psql(original.tool("pg_dump", "--create"))
    try:
        assert_is_the_ledger(replace(server, name=original.name), original)
    finally:
        server.execute(f"DROP DATABASE {original.name} WITH (FORCE)")


def test_one_table(ledger: Database) -> None:
    lines = dump(ledger, "--table=books.account", "--data-only", "--rows-per-insert=5")
    assert "SELECT pg_catalog.setval('books.account_id_seq', 3, true);" in lines
    assert sum("Darlehen" in line for line in lines) == 1
    assert not any("books.entry" in line for line in lines)


def test_dump_of_an_exported_snapshot(database: Database) -> None:
    database.execute("CREATE TABLE t AS SELECT 'before' AS word")
    with database.connect() as holder, holder.transaction():
        ((snapshot,),) = holder.execute("SELECT pg_export_snapshot()").fetchall()
        database.execute("UPDATE t SET word = 'after'; CREATE TABLE later (n int)")
        lines = dump(database, f"--snapshot={snapshot}")
    assert "before" in lines
    assert not any("after" in line or "later" in line for line in lines)
    with database.connect() as late, pytest.raises(psycopg.errors.InvalidParameterValue):
        late.execute(
            f"BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '{snapshot}'".encode()
        )


@pytest.mark.threescore_only
def test_designs_are_kept(database: Database, server: Database) -> None:
    database.psql(DESIGNED)
    options = "SELECT relname, reloptions FROM pg_class WHERE relnamespace = 'public'::regnamespace"
    with server.sibling() as copy:
        copy.psql(database.tool("pg_dump"))
        assert dump(copy) == dump(database)
        assert contents(copy) == contents(database)
        kept = dict(copy.rows(options))
        assert kept == dict(database.rows(options))
        assert 'distribution=hash("Shop",id)' in [each.replace(" ", "") for each in kept["fact"]]
        assert "distribution=replicate" in kept["shop"]
        assert copy.value("INSERT INTO shop (name) VALUES ('twin') RETURNING id") > 15


@pytest.mark.threescore_only
def test_database_collation_is_kept(server: Database) -> None:
    server.execute("CREATE DATABASE folded COLLATE SQL_Latin1_General_CP1_CI_AS")
    folded = replace(server, name="folded")
    folded.execute("CREATE TABLE word (w text PRIMARY KEY); INSERT INTO word VALUES ('Ab')")
    script = folded.tool("pg_dump", "--create", "--clean")
    server.psql(script)
    assert dump(folded, "--create", "--clean") == comparable(script)
    assert folded.rows("SELECT w, 'a' = 'A' FROM word WHERE w = 'aB'") == [("Ab", True)]
    server.execute("DROP DATABASE folded WITH (FORCE)")


@pytest.mark.threescore_only
def test_dumpall_moves_a_warehouse(pytestconfig: pytest.Config, server: Database) -> None:
    def serve() -> Any:
        return harness.serve(pytestconfig.getoption("program"), password=server.password)

    with serve() as old_address, serve() as new_address:
        old, new = (
            replace(server, port=int(str(conninfo_to_dict(address)["port"])))
            for address in (old_address, new_address)
        )
        old.execute("CREATE DATABASE staffing")
        old.execute("ALTER DATABASE staffing SET TimeZone = 'Asia/Tokyo'")
        replace(old, name="staffing").psql(GUARDED)
        script = old.tool("pg_dumpall")
        new.psql(script.replace("CREATE ROLE postgres;\n", ""))
        assert comparable(new.tool("pg_dumpall")) == comparable(script)
        clerk = replace(new, name="staffing", user="clerk", password="secret")
        assert clerk.rows("SELECT *, current_setting('TimeZone') FROM pay") == [
            ("clerk", 1, "Asia/Tokyo")
        ]

"""Sends the same messages to the server and to PostgreSQL, and requires the same replies."""

import random
import struct
from collections.abc import Iterator
from contextlib import closing

import pytest

from clients.database import Database
from clients.raw_session import (
    COPY_DONE,
    FLUSH,
    SYNC,
    RawSession,
    Reply,
    Text,
    bind,
    close_portal,
    close_statement,
    copy_data,
    describe_portal,
    describe_statement,
    execute,
    item,
    message,
    parse,
    query,
    run,
)

SCHEMA = """
  CREATE TYPE mood AS ENUM ('sad', 'übel');
  CREATE DOMAIN score AS int NOT NULL CONSTRAINT in_range CHECK (VALUE < 10);
  CREATE DOMAIN code AS varchar(4);
  CREATE TABLE t (id int PRIMARY KEY, gone int, name varchar(10) NOT NULL, price numeric(6,2)
    CONSTRAINT cheap CHECK (price < 100), at timestamp(3), tags char(2)[], m mood, c code);
  ALTER TABLE t DROP COLUMN gone;
  INSERT INTO t (id, name) SELECT n, 'n' || n FROM generate_series(1, 9) n;
  CREATE TABLE child (id int REFERENCES t, s score DEFAULT 1);
  CREATE VIEW v AS SELECT name, id + 1 AS next FROM t"""
BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)


class Pair:
    def __init__(self, ours: RawSession, theirs: RawSession) -> None:
        self.sessions = ours, theirs

    def send(self, *messages: bytes, last: str = "Z") -> list[Reply]:
        sent = b"".join(messages)
        ours, theirs = (session.exchange(sent, last) for session in self.sessions)
        assert ours == theirs, sent[:300]
        return ours

    def ask(self, *statements: Text) -> list[Reply]:
        """Sends each as a query of its own, and gives the replies to the last."""
        return [self.send(query(sql)) for sql in statements][-1]


def kinds(replies: list[Reply]) -> str:
    return "".join(reply[0] for reply in replies)


def rows(replies: list[Reply]) -> list[Reply]:
    return [reply[1:] for reply in replies if reply[0] == "D"]


def state(replies: list[Reply]) -> bytes:
    return b"".join(reply[1]["C"] for reply in replies if reply[0] == "E")


@pytest.fixture
def both(database: Database, postgres_database: Database) -> Iterator[Pair]:
    with closing(RawSession(database)) as ours, closing(RawSession(postgres_database)) as theirs:
        pair = Pair(ours, theirs)
        assert not state(pair.ask(SCHEMA))
        yield pair


DESCRIBED = [
    "SELECT * FROM t",
    "SELECT * FROM v",
    "SELECT x.name AS n, price::numeric(4,1), price + 1, name::varchar(3), c::text FROM t x",
    "SELECT * FROM (SELECT id, name FROM t) a JOIN child USING (id)",
    "SELECT id, name FROM t FULL JOIN child USING (id)",
    "WITH w AS (SELECT name, at FROM t) SELECT * FROM w",
    "SELECT name FROM t UNION ALL SELECT name FROM t",
    "SELECT name, max(price), count(*) FROM t GROUP BY name ORDER BY 1",
    "SELECT DISTINCT name, (SELECT price FROM t LIMIT 1) FROM t",
    "SELECT coalesce(name, name), nullif(price, 1), CASE WHEN true THEN at ELSE at END FROM t",
    'SELECT tags[1], tags[1:2], ARRAY[name], greatest(price, price), name COLLATE "C" FROM t',
    "SELECT current_timestamp(2), localtime(1), '1'::interval second(2), 'a'::char, B'1'::bit(3)",
    "SELECT relname, oid, relkind FROM pg_class",
    "VALUES ('a'::varchar(3), 1), ('b'::varchar(3), 2)",
    "SELECT",
    "SELECT 'a', NULL, $1",
    "SELECT $1::int + $2, $3 || 'a', $4 = ANY($5::int8[]), length($6)",
    "SELECT FROM t WHERE id = $1 AND name = $2 AND price > $3 AND at < $4 LIMIT $5 OFFSET $6",
    "SELECT FROM t WHERE id = ANY($1) AND name LIKE $2 AND m = $3 AND c = $4 AND tags @> $5",
    "SELECT FROM t WHERE id IN ($1, $2) AND price BETWEEN $3 AND $4 AND $5",
    "SELECT coalesce($1, 1), CASE WHEN $2 THEN $3 ELSE 1.5 END, ARRAY[$4, 1], nullif($5, 'a')",
    "SELECT date_trunc($1, now()), now() - $2, substr($3, $4), round(1.5, $5), $6::regclass",
    "SELECT sum(id) OVER (ROWS $1 PRECEDING), lag(id, $2) OVER () FROM t",
    "SELECT * FROM generate_series(1, $1), unnest($2::text[])",
    "SELECT $1 UNION SELECT 1",
    "SELECT $2::int",
    "SELECT $1 IS NULL",
    "SELECT $1 + $2",
    "INSERT INTO t VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *",
    "INSERT INTO t (id, name) SELECT $1, $2 ON CONFLICT (id) DO UPDATE SET price = $3",
    "INSERT INTO child VALUES ($1, $2), ($3, $4)",
    "UPDATE t SET name = $1, price = price + $2 WHERE id = $3 RETURNING name, id + 1",
    "DELETE FROM t WHERE at > $1 RETURNING at",
    "MERGE INTO t USING v ON id = $1 WHEN MATCHED THEN UPDATE SET name = $2",
    "CREATE TABLE u AS SELECT $1::int",
    "DECLARE c CURSOR FOR SELECT id FROM t WHERE id > $1",
    "FETCH missing",
    "EXPLAIN SELECT $1::int",
    "EXPLAIN (FORMAT JSON) SELECT 1",
    "SHOW datestyle",
    "SHOW ALL",
    "COPY t TO STDOUT",
    "BEGIN",
    "",
    "SELECT 1; SELECT 2",
    "SELECT missing FROM t",
]


@pytest.mark.parametrize("sql", DESCRIBED)
def test_describes_parameters_and_columns(both: Pair, sql: str) -> None:
    assert kinds(both.send(parse(sql), describe_statement(), SYNC)) in ("1tTZ", "1tnZ", "EZ")


def test_takes_declared_parameter_types(both: Pair) -> None:
    for types in [20], [0, 25], [705], [21, 23, 1700], [1007], [1043]:
        both.send(parse("SELECT $1", types=types), describe_statement(), SYNC)
    both.send(parse("", types=[23]), describe_statement(), bind(b"1"), execute(), SYNC)


VALUES = {
    "bool": ["t", "f"],
    "bytea": ["", "\\x00ff"],
    '"char"': ["a", ""],
    "name": ["pg_ż"],
    "int2": ["-32768", "32767"],
    "int4": ["-2147483648", "7"],
    "int8": ["-9223372036854775808", "9223372036854775807"],
    "oid": ["0", "4294967295"],
    "float4": ["1.5", "NaN", "-Infinity", "-0"],
    "float8": ["0.1", "NaN", "Infinity", "5e-324"],
    "numeric": ["0", "0.00", "-12345.678", "10000", "0.00001", "1e40", "1e-30", "NaN", "Infinity"],
    "numeric(9,2)": ["1", "-9999999.99", "0.01"],
    "text": ["", "żółw 🐢"],
    "varchar(5)": ["ab"],
    "char(4)": ["ab", "żż"],
    "date": ["2024-02-29", "0001-01-01 BC", "infinity", "-infinity"],
    "time": ["00:00", "24:00", "13:14:15.123456"],
    "timetz": ["13:14:15+05:30", "00:00-15:59"],
    "timestamp": ["2024-02-29 13:14:15.123456", "1900-01-01", "infinity"],
    "timestamp(1)": ["2024-02-29 13:14:15.1"],
    "timestamptz": ["2024-02-29 13:14:15+02", "-infinity"],
    "interval": ["1 year 2 mons -3 days 04:05:06.7", "0"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "inet": ["192.0.2.1", "2001:db8::1/64"],
    "cidr": ["192.0.2.0/24"],
    "bit(9)": ["101000001"],
    "varbit": ["", "101"],
    "json": ['{"a":  [1, "ż"]}'],
    "jsonb": ['{"b": 1.50, "a": null}', '"ż"'],
    "jsonpath": ["$.a[*] ? (@ > 1)"],
    "int2vector": ["1 2", "3"],
    "oidvector": ["23 25"],
    "tid": ["(4294967295,7)"],
    "xid": ["4294967295"],
    "cid": ["3"],
    "xid8": ["18446744073709551615"],
    "pg_lsn": ["FFFFFFFF/1"],
    "regclass": ["pg_class"],
    "regtype": ["integer[]"],
    "regnamespace": ["pg_catalog"],
    "regproc": ["array_in"],
    "regrole": ["pg_monitor"],
}


@pytest.mark.parametrize("kind", VALUES)
def test_binary_forms_agree_both_ways(both: Pair, kind: str) -> None:
    for text in VALUES[kind]:
        forms = {kind: f"'{text}'::{kind}"}
        if "vector" not in kind:
            forms[f"{kind}[]"] = f"ARRAY[[{forms[kind]}], [NULL::{kind}]]"
        for name, literal in forms.items():
            ((form,),) = rows(both.send(run(f"SELECT {literal}", wanted=1), SYNC))
            assert rows(both.send(run(f"SELECT $1::{name}", form, sent=1), SYNC))
            both.send(run(f"SELECT $1::{name}", form + b"\xff", sent=1), SYNC)
        both.send(run(f"SELECT ROW(1, {forms[kind]})", wanted=1), SYNC)


def binary_copy(*tuples: Reply) -> bytes:
    body = b"".join(struct.pack("!h", len(t)) + b"".join(map(item, t)) for t in tuples)
    return BINARY_HEADER + body + b"\xff\xff"


def copy_in(both: Pair, sql: str, data: bytes, piece_bytes: int = 1000) -> list[Reply]:
    both.send(query(sql), last="G")
    pieces = (data[at : at + piece_bytes] for at in range(0, len(data), piece_bytes))
    return both.send(*map(copy_data, pieces), COPY_DONE)


@pytest.mark.parametrize("kind", [kind for kind in VALUES if not kind.startswith("reg")])
def test_binary_copy_agrees_both_ways(both: Pair, kind: str) -> None:
    both.ask(f"CREATE TABLE u (n int, a {kind})")
    forms = [rows(both.send(run(f"SELECT '{t}'::{kind}", wanted=1), SYNC))[0] for t in VALUES[kind]]
    tuples = [(struct.pack("!i", n), *form) for n, form in enumerate([*forms, (None,)])]
    for part in *([each] for each in tuples), tuples:
        assert not state(copy_in(both, "COPY u FROM STDIN (FORMAT binary)", binary_copy(*part)))
    both.ask("SELECT * FROM u ORDER BY n", "COPY (TABLE u ORDER BY n) TO STDOUT (FORMAT binary)")


@pytest.mark.parametrize("kind", ["numeric", "numeric(9,2)", "numeric(20,6)", "numeric(3,-1)"])
def test_binary_copy_rounds_and_checks_numerics(both: Pair, kind: str) -> None:
    draw = random.Random(kind)
    both.ask(f"CREATE TABLE u (n int, a {kind})")

    def number() -> bytes:
        digits = [draw.choice([0, 5, 5000, 9999, draw.randrange(10000)]) for _ in range(4)]
        count, sign = draw.randrange(4), draw.choice([0, 0x4000])
        head = count, draw.randrange(-2, 3), sign, draw.randrange(7)
        return struct.pack(f"!hhHh{count}h", *head, *digits[:count])

    for n in range(0, 120, 2):
        data = binary_copy(*((struct.pack("!i", n + i), number()) for i in range(2)))
        copy_in(both, "COPY u FROM STDIN (FORMAT binary)", data)
    assert rows(both.ask("SELECT * FROM u ORDER BY n"))


def test_binary_copy_refuses_bad_values(both: Pair) -> None:
    bad = {
        "int": b"\0\0\0\0\1",
        "text": b"\xff",
        "varchar(2)": b"abc",
        "date": b"\x7f\xff\xff\xfe",
        "time": b"\x7f" * 8,
        "uuid": b"x" * 17,
        "jsonb": b"\1{",
        "numeric": struct.pack("!5h", 1, 0, 0, 0, 10000),
    }
    for kind, form in bad.items():
        both.ask("DROP TABLE IF EXISTS u", f"CREATE TABLE u (a {kind})")
        assert state(copy_in(both, "COPY u FROM STDIN BINARY", binary_copy((None,), (form,))))


def test_a_pipeline_is_one_transaction_and_skips_to_sync(both: Pair) -> None:
    insert = run("INSERT INTO child VALUES (1)")
    assert kinds(both.send(insert, run("SELECT 1 / (id - id) FROM t"), insert, SYNC)) == "12nC12TEZ"
    assert rows(both.ask("SELECT count(*) FROM child")) == [(b"0",)]
    both.send(insert, run("COMMIT"), insert, run("SELECT missing"), query("SELECT 1"), SYNC)
    both.send(insert, run("BEGIN"), insert, run("ROLLBACK"), insert, SYNC)
    both.send(insert, run("DISCARD ALL"), SYNC)
    assert rows(both.ask("SELECT count(*) FROM child")) == [(b"2",)]


def test_flush_sends_what_is_ready(both: Pair) -> None:
    both.send(parse("SELECT id FROM t ORDER BY 1"), describe_statement(), FLUSH, last="T")
    both.send(bind(), execute(rows=4), FLUSH, last="s")
    both.send(execute(rows=5), FLUSH, last="s")
    both.send(execute(rows=5), FLUSH, last="C")
    both.send(parse("SELECT missing"), FLUSH, last="E")
    assert kinds(both.send(execute(), FLUSH, SYNC)) == "Z"


MISUSES = {
    "no statement": [bind(statement="s") + SYNC, describe_statement("s") + SYNC, bind() + SYNC],
    "no portal": [execute("p") + SYNC, describe_portal("p") + SYNC],
    "closing nothing": [close_portal("p") + close_statement("s") + SYNC],
    "name taken": [parse("SELECT 1", "s") * 2 + SYNC, bind(statement="s", portal="p") * 2 + SYNC],
    "counts": [
        parse("SELECT $1::int") + bind() + SYNC,
        bind(b"1", sent=[0, 0]) + SYNC,
        bind(b"1", wanted=[0, 0]) + SYNC,
        bind(b"x") + SYNC,
        bind(b"\xff") + SYNC,
    ],
    "run twice": [run("SET work_mem = 100") + execute() + SYNC, run("SELECT 1") + execute() + SYNC],
    "after sync": [parse("SELECT 1") + bind(portal="p") + SYNC, execute("p") + SYNC],
    "query drops the unnamed": [parse("SELECT 1") + SYNC, query("SELECT 2"), bind() + SYNC],
    "closed statement": [
        parse("SELECT 1", "s") + bind(statement="s") + close_statement("s") + execute() + SYNC
    ],
    "failed block": [
        parse("SELECT 1", "s") + parse("INSERT INTO child VALUES (1)", "i") + SYNC,
        parse("ROLLBACK", "r") + SYNC,
        query("BEGIN; SELECT missing"),
        parse("SELECT 1") + SYNC,
        bind(statement="s") + SYNC,
        bind(statement="i") + SYNC,
        describe_statement("s") + SYNC,
        describe_statement("i") + SYNC,
        run("") + SYNC,
        bind(statement="r") + execute() + SYNC,
    ],
    "shared with sql": [
        parse("SELECT $1::int", "s") + SYNC,
        query("EXECUTE s (3); PREPARE p (text) AS SELECT $1"),
        bind(b"x", statement="p") + execute() + run("EXECUTE s (4)", wanted=1) + SYNC,
        query("SELECT name, parameter_types, from_sql FROM pg_prepared_statements ORDER BY 1"),
        query("DEALLOCATE s"),
        bind(b"1", statement="s") + SYNC,
    ],
    "result changed": [
        parse("SELECT * FROM child", "s") + SYNC,
        query("ALTER TABLE child ADD more int"),
        bind(statement="s") + execute() + SYNC,
        query("EXECUTE s"),
    ],
}


@pytest.mark.parametrize("name", MISUSES)
def test_answers_unusual_sequences_alike(both: Pair, name: str) -> None:
    for sent in MISUSES[name]:
        both.send(sent)
    assert rows(both.ask("SELECT 1")) == [(b"1",)]


def test_gives_the_same_error_a_message_earlier_or_later(both: Pair) -> None:
    both.send(parse("TABLE child", "s"), parse("DELETE FROM child RETURNING *", "d"), SYNC)
    both.ask("ALTER TABLE child ADD more int")
    for sent, code in (
        (describe_statement("s"), b"0A000"),
        (bind(statement="d") + execute(), b"0A000"),
        (run("SELECT $1::score", b"11"), b"23514"),
    ):
        assert [state(session.exchange(sent + SYNC)) for session in both.sessions] == [code, code]


def test_portals_keep_their_snapshots_while_others_run(both: Pair) -> None:
    both.ask("BEGIN")
    both.send(parse("SELECT id, name FROM t ORDER BY 1", "s"), SYNC)
    for number, name in enumerate("abc"):
        both.send(bind(statement="s", portal=name), execute(name, 2), SYNC)
        both.ask(f"DELETE FROM t WHERE id = {9 - number}; UPDATE t SET name = name || 'x'")
    both.ask("MOVE 2 IN a", "FETCH 1 FROM b", "SAVEPOINT s", "CLOSE c", "ROLLBACK TO s")
    assert len(rows(both.send(execute("b", 1), execute("a"), execute("b"), SYNC))) == 10
    both.ask("SAVEPOINT s")
    both.send(bind(statement="s", portal="late"), SYNC)
    both.ask("ROLLBACK TO s", "SELECT name FROM pg_cursors ORDER BY 1", "FETCH BACKWARD 1 FROM a")


def test_returning_can_be_suspended(both: Pair) -> None:
    both.ask("BEGIN")
    insert = parse("INSERT INTO child SELECT 1 FROM t RETURNING id")
    both.send(insert, bind(portal="p"), execute("p", 4), SYNC)
    assert rows(both.ask("SELECT count(*) FROM child")) == [(b"9",)]
    both.send(execute("p"), SYNC)


def test_cursors_are_portals(both: Pair) -> None:
    both.send(parse("FETCH 2 FROM c", "fetch"), SYNC)
    both.ask("BEGIN")
    both.send(
        run("DECLARE c BINARY CURSOR FOR SELECT id FROM t WHERE id > $1 ORDER BY 1", b"1"), SYNC
    )
    both.send(describe_portal("c"), execute("c", 1), SYNC)
    assert rows(both.ask("FETCH c")) == [(b"\0\0\0\3",)]
    assert rows(both.send(run("FETCH c"), SYNC)) == [(b"4",)]
    both.send(bind(statement="fetch"), describe_portal(), execute(rows=1), SYNC)
    both.ask("FETCH c")
    both.send(close_portal("c"), SYNC)
    assert state(both.ask("FETCH c")) == b"34000"


@pytest.mark.threescore_only
def test_a_portal_cannot_fetch_from_itself(database: Database) -> None:
    with closing(RawSession(database)) as session:
        for sql in "FETCH p", "EXECUTE s":
            session.exchange(query("DEALLOCATE ALL; BEGIN; DECLARE p CURSOR FOR SELECT 1"))
            prepared = parse("FETCH p", "s") + parse(sql) + close_portal("p")
            assert state(session.exchange(prepared + bind(portal="p") + execute("p") + SYNC))
            assert kinds(session.exchange(query("ROLLBACK"))) == "CZ"


def test_a_scrolling_cursor_moves_alike(both: Pair) -> None:
    draw = random.Random(1)
    both.ask("DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT generate_series(1, 20000)")
    plain = ["NEXT", "PRIOR", "FIRST", "LAST"]
    for _ in range(400):
        verb = draw.choice(["FETCH", "MOVE"])
        counts = [0, 1, 2, 3, *([8191, 8192, 19999, 20000, 20001] if verb == "MOVE" else [])]
        count = draw.choice(counts) * draw.choice([1, -1])
        ways = [f"{way} {count}" for way in ("", "FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE")]
        ends = ["ALL", "BACKWARD ALL"] if verb == "MOVE" else []
        both.ask(f"{verb} {draw.choice(plain + ways * 2 + ends)} FROM c")
    assert len(rows(both.ask("MOVE ALL c", "FETCH BACKWARD ALL c"))) == 20000


def test_copy_in_the_extended_protocol(both: Pair) -> None:
    both.send(run("COPY child (id) FROM STDIN"), SYNC, last="G")
    both.send(copy_data(b"1\n2"), FLUSH, copy_data(b"\n"), COPY_DONE, SYNC)
    both.send(run("COPY child FROM STDIN (FORMAT binary)"), SYNC, last="G")
    assert state(both.send(message(b"f", b"no\0"), SYNC)) == b"57014"
    both.send(parse("COPY (TABLE child ORDER BY 1) TO STDOUT"), bind(), execute(rows=1), SYNC)
    both.send(run("COPY (TABLE child ORDER BY 1) TO STDOUT (FORMAT binary)"), SYNC)
    both.send(run("COPY (TABLE child LIMIT 0) TO STDOUT (FORMAT binary)"), SYNC)
    both.ask("BEGIN; TRUNCATE child")
    assert not state(copy_in(both, "COPY child FROM STDIN (FREEZE)", b"1\t1\n"))


def test_reports_settings_when_they_change(both: Pair) -> None:
    assert ("S", b"TimeZone\0Asia/Tokyo\0") in both.ask("SET timezone = 'asia/tokyo'")
    both.ask("BEGIN; SET datestyle = german", "SAVEPOINT s; SET application_name = 'a'")
    both.ask("ROLLBACK TO s", "SET LOCAL intervalstyle = iso_8601", "SELECT missing", "ROLLBACK")
    both.ask("SELECT set_config('default_transaction_read_only', 'on', false)", "SET timezone = 9")
    both.ask(
        "SET application_name = 'b'; SELECT missing", "SET default_transaction_read_only = off"
    )
    both.ask(
        "SET application_name = 'c'",
        "RESET application_name",
        "SET standard_conforming_strings = on",
    )


def test_sends_notices(both: Pair) -> None:
    assert "N" in kinds(both.ask("DROP TABLE IF EXISTS missing"))
    both.ask(
        "COMMIT", "BEGIN; BEGIN; END", "CREATE TABLE IF NOT EXISTS t ()", "SET LOCAL jit = off"
    )
    both.ask("SELECT pg_advisory_unlock(1)", "SELECT pg_cancel_backend(2147483647)")
    both.ask("SET client_min_messages = warning", "DROP TABLE IF EXISTS missing", "COMMIT")


VIOLATIONS = [
    "INSERT INTO t (id, name) VALUES (1, 'a')",
    "INSERT INTO t (id) VALUES (10)",
    "INSERT INTO t (id) SELECT id + 10 FROM t",
    "INSERT INTO t (id) VALUES (1) ON CONFLICT DO NOTHING",
    "UPDATE t SET price = 100",
    "INSERT INTO child VALUES (10)",
    "INSERT INTO child VALUES (1); DELETE FROM t",
    "INSERT INTO child VALUES (1, 10)",
    "SELECT NULL::score",
    "ALTER TABLE t ALTER price SET NOT NULL",
    "ALTER TABLE t ADD CONSTRAINT low CHECK (id < 2)",
    "CREATE UNIQUE INDEX one ON t ((id / 100))",
    "INSERT INTO child VALUES (1, 5); ALTER DOMAIN score ADD CHECK (VALUE < 2)",
]


@pytest.mark.parametrize("sql", VIOLATIONS)
def test_an_error_names_its_objects(both: Pair, sql: str) -> None:
    assert both.ask(sql)[-2][1]["s"] == b"public"


def test_an_error_in_copy_names_its_objects(both: Pair) -> None:
    for line in b"10\t\\N\t1\n", b"10\ta\t100\n", b"1\ta\t1\n":
        assert copy_in(both, "COPY t (id, name, price) FROM STDIN", line)[0][1]["t"] == b"t"


def test_notifies_at_commit(both: Pair) -> None:
    both.ask("LISTEN a; LISTEN b", "NOTIFY other", "BEGIN; NOTIFY a, 'x'; NOTIFY b; NOTIFY a, 'x'")
    both.ask(
        "SAVEPOINT s; NOTIFY a, 'undone'; UNLISTEN b; ROLLBACK TO s; SELECT pg_notify('a', NULL)"
    )
    assert kinds(both.ask("COMMIT")) == "CAAAZ"
    both.ask(
        "NOTIFY a; SELECT missing", "SELECT pg_notify('', '')", "UNLISTEN a; NOTIFY a; NOTIFY b"
    )
    both.ask("SELECT pg_listening_channels()", "UNLISTEN *", "NOTIFY b")


def test_discard_all_leaves_nothing(both: Pair) -> None:
    both.ask(
        "SET application_name = 'x'; PREPARE p AS SELECT 1; LISTEN a; CREATE TEMP TABLE tmp ()",
        "SELECT pg_advisory_lock(1); DECLARE c CURSOR WITH HOLD FOR SELECT 1",
        "BEGIN; DISCARD ALL",
        "ROLLBACK",
        "DISCARD ALL",
    )
    for sql in "EXECUTE p", "FETCH c", "TABLE tmp":
        assert state(both.ask(sql))
    both.ask("NOTIFY a", "SELECT pg_advisory_unlock(1)", "DISCARD PLANS; DISCARD TEMP; CLOSE ALL")


SINGLE_BYTE = [f"LATIN{n}" for n in range(1, 11)] + [f"WIN125{n}" for n in range(9)]
SINGLE_BYTE += [f"ISO_8859_{n}" for n in range(5, 9)] + ["KOI8R", "KOI8U", "WIN866", "WIN874"]


def test_single_byte_encodings_have_the_same_characters(both: Pair) -> None:
    for encoding in SINGLE_BYTE:
        both.ask(f"SET client_encoding = '{encoding}'")
        select = "SELECT $1::text, ascii($1)"
        ours, theirs = (
            [session.exchange(run(select, bytes([byte])) + SYNC) for byte in range(0x80, 0x100)]
            for session in both.sessions
        )
        assert ours == theirs, encoding


WORDS = {
    "LATIN1": ("latin-1", "übel"),
    "WIN1252": ("cp1252", "€uro"),
    "SQL_ASCII": ("utf-8", "żółw"),
    "SJIS": ("cp932", "表示ｱ"),  # The second byte of the first is a backslash.
    "EUC_JP": ("euc-jp", "日本ｱ"),
    "EUC_KR": ("euc-kr", "한국"),
    "UHC": ("cp949", "한국똠"),
    "EUC_CN": ("gb2312", "中文"),
    "GBK": ("gbk", "中文乗"),
    "GB18030": ("gb18030", "中ż🐢"),
    "BIG5": ("big5", "許功"),
}


@pytest.mark.parametrize("encoding", WORDS)
def test_converts_all_text_for_the_client(both: Pair, encoding: str) -> None:
    codec, text = WORDS[encoding]
    word = text.encode(codec)
    both.ask(f"SET client_encoding = '{encoding}'", "CREATE TABLE u (a text, b text[], c jsonb)")
    select = f"SELECT '{text}' AS \"{text}\", length('{text}')".encode(codec)
    assert rows(both.ask(select)) == [(word, str(len(text)).encode())]
    both.ask(select + b" FROM missing", f"LISTEN a; NOTIFY a, '{text}'".encode(codec))
    nested = "SELECT $1::text, ARRAY[$1, NULL], to_jsonb($1)"
    (forms,) = rows(both.send(run(nested, word, sent=1, wanted=1), SYNC))
    both.send(run("SELECT ROW(1, $1::text), $2::text[], $3::jsonb", *forms, sent=1, wanted=1), SYNC)
    copy_in(both, "COPY u FROM STDIN BINARY", binary_copy(forms))
    copy_in(both, "COPY u (a) FROM STDIN", word + b"\n", piece_bytes=1)
    for form in "text", "csv", "binary", "text, ENCODING 'UTF8'":
        both.ask(f"COPY (TABLE u ORDER BY b) TO STDOUT (FORMAT {form})")
    both.ask(
        "SELECT chr(1071) || chr(3585)",
        b"SELECT '\x81'",
        "SELECT 'übel'::mood".encode(codec, "replace"),
    )
    both.ask("RESET client_encoding", "SELECT a FROM u")


def test_copy_takes_an_encoding(both: Pair) -> None:
    both.ask("CREATE TABLE u (a text)")
    copy_in(both, "COPY u FROM STDIN (ENCODING 'win1252')", b"\x80\n")
    assert state(copy_in(both, "COPY u FROM STDIN (ENCODING 'win1252')", b"\x81\n")) == b"22P05"
    assert state(copy_in(both, "COPY u FROM STDIN (ENCODING 'euc_jp')", b"a\xa4")) == b"22021"
    assert rows(both.ask("TABLE u")) == [("€".encode(),)]
    both.ask("COPY u TO STDOUT (ENCODING 'latin9')", "COPY u TO STDOUT (ENCODING 'none')")
    both.ask(
        "SET client_encoding = 'none'", "SET NAMES 'iso-8859-1'", "SELECT pg_client_encoding()"
    )


def test_a_prepared_query_follows_changes(both: Pair) -> None:
    both.send(parse("SELECT name, $1 + 1, at::text FROM t WHERE id = $1", "s"), SYNC)
    changes = [
        "UPDATE t SET name = 'new', at = '2024-01-02'",
        "SET datestyle = german",
        "BEGIN; DELETE FROM t WHERE id = 2",
        "ROLLBACK",
        "CREATE TEMP TABLE t AS SELECT 2 AS id, 'tmp'::varchar(10) AS name, NULL::date AS at",
        "DROP TABLE t",
    ]
    for change in changes:
        both.ask(change)
        for value in b"1", b"2", b"3", b"2", None, b"100":
            both.send(bind(value, statement="s"), execute(), SYNC)


def test_an_idle_session_is_notified_and_terminated(database: Database) -> None:
    with closing(RawSession(database)) as idle:
        ((pid,),) = rows(idle.exchange(query("LISTEN news; SELECT pg_backend_pid()")))
        database.execute("NOTIFY news, 'now'")
        assert idle.receive(last="A") == [("A", b"news\0now\0")]
        peer = f"SELECT host(client_addr), client_port FROM pg_stat_activity WHERE pid = {int(pid)}"
        assert database.rows(peer) == [idle.socket.getsockname()]
        assert database.value(f"SELECT pg_terminate_backend({int(pid)}, 60000)")
        assert idle.receive() == [("E", {"S": b"FATAL", "C": b"57P01"})]


def test_a_session_that_does_not_read_can_be_terminated(database: Database) -> None:
    with closing(RawSession(database)) as stuck:
        ((pid,),) = rows(stuck.exchange(query("SELECT pg_backend_pid()")))
        stuck.exchange(query("SELECT generate_series(1, 2000000000)"), last="D")
        assert database.value(f"SELECT pg_terminate_backend({int(pid)}, 60000)")

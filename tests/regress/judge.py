"""Decides how each statement counts. README.md gives the rules."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from regress.oracle import Expectation
from regress.session import Outcome
from regress.suite import Statement

# These only steer PostgreSQL's planner or storage, so no answer depends on them.
CHANGES_NO_ANSWER = re.compile(
    r"(analyze|vacuum|grant|reindex|cluster|create index|drop index|create statistics)\b"
    r"|(re)?set (local |session )?(enable_|jit|\w*parallel|\w*_cost\b|\w*_mem|\w*collapse_limit"
    r"|geqo|synchronous_commit|plan_cache_mode)"
    r"|alter table \w+ (set \(|alter column \w+ set (storage|statistics))"
)
_FIRST_USER_OID = 16384
_SETTING = re.compile(r"(?:re)?set (?:local |session )?(\w+)")
_TABLE = re.compile(
    r"(?:(?:create|alter|drop) (?:\w+ )?table|truncate(?: table)?|copy|select .* into(?: table)?"
    r"|create unique index\b.*? on)"
    r" (?:if (?:not )?exists )?(?:only )?(\w+)"
)
_HOOK = re.compile(
    r"(create|drop) (?:or replace )?"
    r"(?:rule (\w+) .*?\b(?:to|on(?= \w+$))|trigger (\w+) .*?\bon) (\w+)"
)
_WRITTEN = re.compile(r"(?i)\b(?:into|update|delete\s+from|copy)\s+(\w+)")
_OPEN_ANSWERS = {
    tuple(line.split()[:2])
    for line in Path(__file__).with_name("open_answers.txt").read_text().splitlines()
    if line and not line.startswith("#")
}


class Verdict(Enum):
    AGREE = "agree"
    ERROR = "error"
    BLOCKED = "blocked"
    OPEN = "open"
    DIFFERENT = "different"


@dataclass(frozen=True)
class Finding:
    statement: Statement
    verdict: Verdict
    detail: str = ""


def _portable(columns: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """The numbers of the types that are not built in differ from database to database."""
    return [(name, min(oid, _FIRST_USER_OID)) for name, oid in columns]


def _sort_columns(statement: Statement, names: list[str]) -> list[int]:
    """The output columns that ORDER BY fixes: all of them, unless it names only output columns."""
    clause = re.search(r" order by (.*?)( (limit|offset|fetch|for) .*)?$", statement.outline)
    columns = []
    for item in clause[1].split(" , ") if clause else []:
        key = re.sub(r"^\w+ \. | (asc|desc|nulls|using)\b.*", "", item)
        if key.isdigit():
            columns.append(int(key) - 1)
        elif names.count(key) == 1:
            columns.append(names.index(key))
        else:
            return list(range(len(names)))
    return columns


def _difference(statement: Statement, wanted: Outcome, got: Outcome) -> str | None:
    """For a statement that succeeded on Threescore."""
    if wanted.state:
        return f"no error, but PostgreSQL says {wanted.state} {wanted.message}"
    if _portable(got.columns) != _portable(wanted.columns):
        return f"columns {got.columns}, not {wanted.columns}"
    missing, extra = (
        Counter(wanted.rows) - Counter(got.rows),
        Counter(got.rows) - Counter(wanted.rows),
    )
    if missing or extra:
        return f"missing {list(missing.elements())[:3]}, extra {list(extra.elements())[:3]}"
    for column in _sort_columns(statement, [name for name, _ in got.columns]):
        if [row[column] for row in got.rows] != [row[column] for row in wanted.rows]:
            return "the rows come in another order"
    return None if got.message == wanted.message else f"tag {got.message}, not {wanted.message}"


class Judge:
    """Follows one session, noting which tables and settings no longer equal PostgreSQL's."""

    def __init__(self) -> None:
        self._spoilt_tables: set[str] = set()
        self._spoilt_at_begin: set[str] = set()
        self._refused_settings: set[str] = set()
        self._refused_hooks: set[tuple[str, str]] = set()  # Rules and triggers, with their tables.

    def judge(self, statement: Statement, expected: Expectation, got: Outcome) -> Finding:
        finding = self._compare(statement, expected, got)
        if expected.outcome.state is None or got.state is None:
            self._note_effect(statement, expected, finding.verdict == Verdict.AGREE)
        return finding

    def _hooked_tables(self, statement: Statement, expected: Expectation) -> set[str]:
        """Those that it may write to, and on which we lack a rule or trigger."""
        written = {name.lower() for name in _WRITTEN.findall(statement.sql)}
        hooked = {table for _, table in self._refused_hooks}
        goes_elsewhere = not expected.writes <= written  # Through a view or a rule.
        return hooked if goes_elsewhere else hooked & written

    def _compare(self, statement: Statement, expected: Expectation, got: Outcome) -> Finding:
        wanted = expected.outcome
        if spoilt := (expected.reads & self._spoilt_tables) | self._hooked_tables(
            statement, expected
        ):
            return Finding(statement, Verdict.BLOCKED, f"table {min(spoilt)}")
        if got.state and got.state != wanted.state:
            but = f" (PostgreSQL: {wanted.state} {wanted.message})" if wanted.state else ""
            return Finding(statement, Verdict.ERROR, f"{got.state} {got.message}{but}")
        # Both say 0A000, but only the message tells whether they refuse the same thing.
        if got.state == "0A000" and got.message != wanted.message:
            return Finding(statement, Verdict.ERROR, f"0A000 {got.message} ({wanted.message})")
        difference = None if got.state else _difference(statement, wanted, got)
        if difference is None:
            return Finding(statement, Verdict.AGREE)
        if self._refused_settings:
            return Finding(statement, Verdict.BLOCKED, f"setting {min(self._refused_settings)}")
        is_open = (statement.file, statement.key) in _OPEN_ANSWERS
        return Finding(statement, Verdict.OPEN if is_open else Verdict.DIFFERENT, difference)

    def _note_effect(self, statement: Statement, expected: Expectation, agreed: bool) -> None:
        words = statement.outline
        table = _TABLE.match(words)
        if setting := _SETTING.match(words):
            self._refused_settings.discard(setting[1])
            if not agreed and words.startswith("set"):
                self._refused_settings.add(setting[1])
        elif hook := _HOOK.match(words):
            self._refused_hooks.discard((hook[2] or hook[3], hook[4]))
            if hook[1] == "create" and not agreed:
                self._refused_hooks.add((hook[2] or hook[3], hook[4]))
        elif re.match(r"begin|start", words):
            self._spoilt_at_begin = set(self._spoilt_tables)
        elif words in ("rollback", "abort"):
            self._spoilt_tables = set(self._spoilt_at_begin)
        elif not agreed:
            self._spoilt_tables |= expected.writes | ({table[1]} if table else set())
            self._spoilt_tables |= self._hooked_tables(statement, expected)
        elif table and re.match(r"(create|drop) (\w+ )?table|truncate", words):
            self._spoilt_tables.discard(table[1])

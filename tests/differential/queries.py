"""Random queries that have exactly one right answer: each LIMIT follows a total order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from differential.tables import COLUMNS, LARGE_TABLE, ROW_COUNTS, Kind, literal

COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]

# In a template, a capital in braces stands for an expression of that kind.
PLACEHOLDERS = {f"{{{kind.name[0]}}}": kind for kind in Kind}
TEMPLATES = {
    Kind.INTEGER: ["({I} + {I})", "({I} - {I})", "({I} % 3)", "abs({I})", "length({T})"],
    Kind.NUMERIC: ["({N} + {I})", "({N} * {N})", "{I}::numeric", "round({N})"],
    Kind.TEXT: ["({T} || {T})", "upper({T})", "substr({T}, 1, 1)", "{I}::text"],
    Kind.DATE: ["({D} + 1)"],
    Kind.BOOLEAN: [
        "({B} AND {B})",
        "({B} OR {B})",
        "(NOT {B})",
        "({B} IS NOT TRUE)",
        "({I} IS NULL)",
        "({T} IS NOT NULL)",
        "({I} BETWEEN {I} AND {I})",
        "({I} IN (1, 3, {I}))",
        "({I} NOT IN (2, {I}))",
        "({I} = {N})",
        "({I} < {N})",
        "({T} LIKE 'a%')",
        "(({I}, {I}) < ({I}, {I}))",
    ],
}
# For any kind, which {X} stands for.
CHOICES = [
    "coalesce({X}, {X})",
    "nullif({X}, {X})",
    "CASE WHEN {B} THEN {X} END",
    "CASE WHEN {B} THEN {X} ELSE {X} END",
    "greatest({X}, {X})",
]
AGGREGATES = {
    Kind.INTEGER: ["count(*)", "count({T})", "count(DISTINCT {I})", "min({I})", "max({I})"],
    Kind.NUMERIC: ["sum({N})", "sum({I}::numeric)", "sum(DISTINCT {N})", "max({N})"],
    Kind.TEXT: ["min({T})", "max({T})"],
    Kind.DATE: ["min({D})", "max({D})"],
    Kind.BOOLEAN: ["bool_and({B})", "bool_or({B})"],
}
# These cannot be window functions.
ORDERED_AGGREGATES = {
    Kind.INTEGER: ["rank(2) WITHIN GROUP (ORDER BY {I})", "mode() WITHIN GROUP (ORDER BY {I})"],
    Kind.TEXT: ["string_agg(DISTINCT {T}, '-')"],
    Kind.DATE: ["percentile_disc(0.4) WITHIN GROUP (ORDER BY {D} DESC)"],
}
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
# Functions whose results do not depend on the order of peers, and those that need a total order.
RANKINGS = ["rank()", "dense_rank()"]
POSITIONAL = ["row_number()", "ntile(3)", "lag({I})", "lead({I}, 2, {I})", "nth_value({I}, 2)"]
FRAME_STARTS = ["UNBOUNDED PRECEDING", "2 PRECEDING", "0 PRECEDING", "CURRENT ROW", "1 FOLLOWING"]
FRAME_ENDS = ["1 PRECEDING", "CURRENT ROW", "0 FOLLOWING", "2 FOLLOWING", "UNBOUNDED FOLLOWING"]
EXCLUSIONS = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
GROUPINGS = ["{}", "{}", "{}", "ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({}, (), ())"]

# In a query, a large table is read at most this often, or PostgreSQL would take too long.
LARGE_TABLE_READS = 2


@dataclass(frozen=True)
class Term:
    sql: str
    kind: Kind


@dataclass(frozen=True)
class CommonTable:
    name: str
    kinds: Sequence[Kind]


@dataclass(frozen=True)
class Scope:
    own: Sequence[Term] = ()
    outer: Sequence[Term] = ()
    common_tables: Sequence[CommonTable] = ()

    def inner(self) -> "Scope":
        """What a subquery sees. Only plain columns may be used from inside one."""
        columns = [term for term in self.own if "(" not in term.sql and " " not in term.sql]
        return Scope((), [*columns, *self.outer], self.common_tables)


@dataclass(frozen=True)
class Source:
    sql: str
    columns: Sequence[Term]


class QueryMaker:
    """Makes one query. `budget` bounds its joins, subqueries and operators together."""

    def __init__(self, random: Random, budget: int) -> None:
        self._random = random
        self._budget = budget
        self._numbers = count(1)
        self._large_reads = LARGE_TABLE_READS if budget < 10 else 0

    def make(self) -> tuple[str, bool]:
        """The query, and whether its rows come in a fixed order."""
        if self._chance(0.08):
            return self._over_ranges(), False
        kinds = self._kinds(self._random.randint(1, 3))
        if self._chance(0.25):
            return self._ordered(Scope(), kinds, self._limit()), True
        return self._query(Scope(), kinds), False

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _spend(self, share: float, cost: int = 1) -> bool:
        if self._budget < cost or not self._chance(share):
            return False
        self._budget -= cost
        return True

    def _kinds(self, length: int) -> list[Kind]:
        return self._random.choices(list(Kind), weights=[12, 2, 3, 1, 2], k=length)

    def _name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def _fill(self, template: str, make: Callable[[Kind], str]) -> str:
        for placeholder, kind in PLACEHOLDERS.items():
            while placeholder in template:
                template = template.replace(placeholder, make(kind), 1)
        return template

    def _pick(self, terms: Sequence[Term], kind: Kind) -> str:
        fitting = [term.sql for term in terms if term.kind == kind]
        return self._random.choice(fitting) if fitting else literal(self._random, kind)

    def _expression(self, scope: Scope, kind: Kind) -> str:
        if self._spend(0.12, cost=3):
            return self._scalar_subquery(scope.inner(), kind)
        if self._spend(0.25):
            templates = TEMPLATES[kind] if self._chance(0.6) else CHOICES
            template = self._random.choice(templates).replace("{X}", f"{{{kind.name[0]}}}")
            return self._fill(template, lambda part: self._operand(scope, part))
        if self._chance(0.15):
            return literal(self._random, kind)
        return self._pick(scope.outer if scope.outer and self._chance(0.2) else scope.own, kind)

    def _operand(self, scope: Scope, kind: Kind) -> str:
        return self._condition(scope) if kind == Kind.BOOLEAN else self._expression(scope, kind)

    def _comparison(self, left: Sequence[Term], right: Sequence[Term], operator: str) -> str:
        (kind,) = self._kinds(1)
        return f"({self._pick(left, kind)} {operator} {self._pick(right, kind)})"

    def _condition(self, scope: Scope) -> str:
        if self._spend(0.3, cost=3):
            return self._subquery_test(scope)
        if self._chance(0.3):
            return self._expression(scope, Kind.BOOLEAN)
        (kind,) = self._kinds(1)
        left, right = self._expression(scope, kind), self._expression(scope, kind)
        return f"({left} {self._random.choice(COMPARISONS)} {right})"

    def _subquery_test(self, scope: Scope) -> str:
        negation = self._random.choice(["", "NOT "])
        if self._chance(0.4):
            return f"({negation}EXISTS ({self._query(scope.inner(), self._kinds(1))}))"
        kinds = self._kinds(self._random.choice([1, 1, 1, 2]))
        left = ", ".join(self._expression(scope, kind) for kind in kinds)
        test = self._random.choice([f"{negation}IN"] * 4 + ["< ANY", ">= ALL", "<> ANY", "= ALL"])
        return f"(({left}) {test} ({self._query(scope.inner(), kinds)}))"

    def _scalar_subquery(self, scope: Scope, kind: Kind) -> str:
        if self._chance(0.3):
            return f"({self._ordered(scope, [kind], ' LIMIT 1')})"
        return f"({self._select(scope, [kind], keys=0)})"

    def _aggregate(self, scope: Scope) -> Term:
        (kind,) = self._kinds(1)
        # An aggregate of outer columns alone would belong to the outer query.
        scope = replace(scope, outer=())
        templates = AGGREGATES[kind] + ORDERED_AGGREGATES.get(kind, [])
        sql = self._fill(self._random.choice(templates), lambda part: self._expression(scope, part))
        if self._spend(0.15):
            sql += f" FILTER (WHERE {self._condition(scope)})"
        return Term(sql, kind)

    def _frame(self, unit: str) -> str:
        start = self._random.randrange(len(FRAME_STARTS))
        end = self._random.choice(FRAME_ENDS[max(0, 2 * start - 5) :])
        return f" {unit} BETWEEN {FRAME_STARTS[start]} AND {end}{self._random.choice(EXCLUSIONS)}"

    def _window(self, scope: Scope, total_order: bool) -> Term:
        """A total order is by all columns, so that the rows which tie are alike."""
        (kind,) = self._kinds(1)
        templates = [template for template in AGGREGATES[kind] if "DISTINCT" not in template]
        if kind == Kind.INTEGER:
            templates += RANKINGS + (POSITIONAL if total_order else [])
        call = self._fill(self._random.choice(templates), lambda part: self._pick(scope.own, part))
        keys = [self._pick(scope.own, key) for key in self._kinds(self._random.randint(0, 2))]
        over = f"PARTITION BY {', '.join(keys)}" if keys else ""
        order = [self._pick(scope.own, Kind.INTEGER)]
        if total_order:
            order += [term.sql for term in scope.own]
        if total_order or self._chance(0.8):
            order = [key + self._random.choice(DIRECTIONS) for key in order]
            over += f" ORDER BY {', '.join(order)}"
            if self._chance(0.7):
                over += self._frame(
                    self._random.choice(["ROWS" if total_order else "RANGE", "GROUPS"])
                )
        return Term(f"{call} OVER ({over})", kind)

    def _named(self, sql: str, kinds: Sequence[Kind]) -> Source:
        alias = self._name("r")
        names = ", ".join(f"c{i}" for i in range(len(kinds)))
        columns = [Term(f"{alias}.c{i}", kind) for i, kind in enumerate(kinds)]
        return Source(f"{sql} {alias} ({names})", columns)

    def _table(self, scope: Scope) -> Source:
        if scope.common_tables and self._chance(0.5):
            table = self._random.choice(scope.common_tables)
            return self._named(table.name, table.kinds)
        kinds = [Kind.INTEGER, *self._kinds(self._random.randint(0, 2))]
        if self._spend(0.2, cost=2):
            lateral = "LATERAL " if scope.own else ""
            return self._named(f"{lateral}({self._query(scope.inner(), kinds)})", kinds)
        if self._spend(0.04):
            rows = [", ".join(self._expression(scope, kind) for kind in kinds) for _ in range(3)]
            return self._named(f"LATERAL (VALUES ({'), ('.join(rows)}))", kinds)
        if self._spend(0.04):
            stop = self._pick([*scope.own, *scope.outer], Kind.INTEGER)
            series = f"generate_series(1, {stop} % 5)"
            if self._chance(0.5):
                return self._named(series, [Kind.INTEGER])
            several = f"ROWS FROM ({series}, unnest(ARRAY[{stop}, 2])) WITH ORDINALITY"
            return self._named(several, [Kind.INTEGER] * 3)
        name = self._random.choice([name for name in ROW_COUNTS if name != LARGE_TABLE])
        if self._large_reads > 0 and self._chance(0.6):
            self._large_reads -= 1
            name = LARGE_TABLE
        alias = self._name("r")
        columns = [Term(f"{alias}.{name}", kind) for name, (kind, _) in COLUMNS.items()]
        return Source(f"{name} {alias}", columns)

    def _from(self, scope: Scope) -> Source:
        left = self._table(scope)
        while self._spend(0.4, cost=2):
            join = self._random.choice(JOINS)
            lateral = join in ("JOIN", "LEFT JOIN") and self._chance(0.5)
            if self._spend(0.15):
                right = self._from(scope)
            else:
                right = self._table(replace(scope, own=left.columns) if lateral else scope)
            both = replace(scope, own=[*left.columns, *right.columns])
            # PostgreSQL's FULL JOIN needs an equality.
            full = join == "FULL JOIN"
            operator = "=" if full else self._random.choice(COMPARISONS)
            condition = self._comparison(left.columns, right.columns, operator)
            if self._spend(0.2):
                bound = self._random.choice(["<", "<=", ">", ">="])
                condition += f" AND {self._comparison(left.columns, right.columns, bound)}"
            if self._spend(0.3):
                connective = "OR" if not full and self._chance(0.2) else "AND"
                condition += f" {connective} {self._condition(both)}"
            left = Source(f"({left.sql} {join} {right.sql} ON {condition})", both.own)
        return left

    def _select(self, scope: Scope, kinds: Sequence[Kind], keys: int | None) -> str:
        """Groups by `keys` expressions, unless that is None."""
        source = self._from(scope)
        scope = replace(scope, own=source.columns)
        terms = [self._condition(scope) for _ in range(2) if self._spend(0.35)]
        if scope.outer and self._chance(0.7):
            terms.append(self._comparison(scope.own, scope.outer, self._random.choice(COMPARISONS)))
        tail = f" WHERE {' AND '.join(terms)}" if terms else ""
        if keys is not None:
            key_terms = self._random.sample(list(scope.own), min(keys, len(scope.own)))
            aggregates = [self._aggregate(scope) for _ in range(3)]
            scope = replace(scope, own=[*key_terms, *aggregates])
            if key_terms:
                names = ", ".join(term.sql for term in key_terms)
                tail += f" GROUP BY {self._random.choice(GROUPINGS).format(names)}"
                scope = replace(scope, own=[*scope.own, Term(f"grouping({names})", Kind.INTEGER)])
            if self._spend(0.25):
                tail += f" HAVING {self._condition(scope)}"
            elif not key_terms:
                tail += " GROUP BY ()"
        if self._spend(0.25):
            windows = [self._window(scope, total_order=i == 0) for i in range(3)]
            scope = replace(scope, own=[*scope.own, *windows * len(scope.own)])
        items = ", ".join(self._expression(scope, kind) for kind in kinds)
        return f"SELECT {'DISTINCT ' if self._spend(0.1) else ''}{items} FROM {source.sql}{tail}"

    def _range_condition(self) -> tuple[str, str]:
        """A condition on the tables o and i, and the column of i that its first term has."""
        choose = self._random.choice
        columns = choose(["abc", "abc", "d", "n", "s"])
        inner, outer = f"i.{choose(columns)}", f"o.{choose(columns)}"

        def term(left: str, operators: Sequence[str]) -> str:
            shift = "" if columns == "s" else choose(["", "", " - 2", " + 1"])
            return f"{left} {choose(operators)} {outer}{shift}"

        below, above, stop = ["<", "<="], [">", ">="], f"i.{choose(columns)}"
        forms = [
            term(inner, [*below, *above, "<>"]),
            term(inner, [*below, *above]),
            f"({inner} = {outer} OR i.s = o.s AND i.n < o.n OR i.d = o.d)",
            f"{term(inner, below)} AND {term(inner, above)}",
            f"{term(inner, below)} AND ({choose([f'{stop} IS NULL OR ', ''])}{term(stop, above)})",
        ]
        key = choose(["", "", " AND i.f = o.f", " AND i.f IS NOT DISTINCT FROM o.f"])
        return choose(forms) + key, inner

    def _over_ranges(self) -> str:
        """Shapes in which a join with no equality is searched or split, or becomes a window."""
        choose = self._random.choice
        condition, place = self._range_condition()
        rows, outer = f"FROM {LARGE_TABLE} i WHERE {condition}", f"FROM {LARGE_TABLE} o"
        joined = f"{outer} {choose(['JOIN', 'LEFT JOIN'])} {LARGE_TABLE} i ON {condition}"
        call = choose(["count(*)", "sum(i.n)", "min(i.s)", "avg(i.b)", f"count(DISTINCT {place})"])
        order = f"{place}{choose(DIRECTIONS)}, i.c"
        limit = choose(["LIMIT 1", "LIMIT 2 OFFSET 1"])
        return choose(
            [
                f"SELECT o.*, (SELECT {call} {rows}) {outer}",
                f"SELECT o.* {outer} WHERE {choose(['', 'NOT '])}EXISTS (SELECT {rows})",
                f"SELECT o.*, x.* {outer}, LATERAL (SELECT i.c {rows} ORDER BY {order} {limit}) x",
                f"SELECT o.a, o.s, {call} {joined} GROUP BY 1, 2",
                f"SELECT o.a, i.b, count(*) {joined} GROUP BY 1, 2",
            ]
        )

    def _recursive(self, scope: Scope, table: CommonTable) -> str:
        """The query of `table`, whose first column counts the rounds."""
        kinds = table.kinds[1:]
        start = self._named(f"({self._ordered(scope, kinds, ' LIMIT 3')})", kinds)
        work = self._named(table.name, table.kinds)
        if self._chance(0.2):
            work = self._named(f"(SELECT DISTINCT * FROM {table.name})", table.kinds)
        other = self._table(replace(scope, own=work.columns if self._chance(0.3) else ()))
        both = replace(scope, own=[*work.columns, *other.columns])
        rounds = work.columns[0].sql
        first = [f"{term.sql}::{term.kind.value}" for term in start.columns]
        later = [f"({self._expression(both, kind)})::{kind.value}" for kind in kinds]
        condition = self._comparison(work.columns, other.columns, self._random.choice("==<"))
        union = self._random.choice(["UNION", "UNION ALL"])
        extra = f" AND {self._condition(both)}" if self._spend(0.3) else ""
        return (
            f"SELECT 1, {', '.join(first)} FROM {start.sql} {union} "
            f"SELECT {rounds} + 1, {', '.join(later)} FROM {work.sql} "
            f"{self._random.choice(['JOIN', 'LEFT JOIN'])} {other.sql} ON {condition} "
            f"WHERE {rounds} < {self._random.randint(2, 3)}{extra}"
        )

    def _limit(self) -> str:
        return self._random.choice(["", " LIMIT 1", " LIMIT 3", " LIMIT 4 OFFSET 2", " OFFSET 1"])

    def _ordered(self, scope: Scope, kinds: Sequence[Kind], limit: str) -> str:
        keys = [f"{i + 1}{self._random.choice(DIRECTIONS)}" for i in range(len(kinds))]
        source = self._named(f"({self._query(scope, kinds)})", kinds)
        distinct = "DISTINCT ON (1) " if self._chance(0.15) else ""
        return f"SELECT {distinct}* FROM {source.sql} ORDER BY {', '.join(keys)}{limit}"

    def _query(self, scope: Scope, kinds: Sequence[Kind]) -> str:
        if self._spend(0.03):
            source = self._named(f"({self._query(scope, kinds)})", kinds)
            return f"SELECT * FROM {source.sql} ORDER BY 1 DESC FETCH FIRST 2 ROWS WITH TIES"
        if self._spend(0.14, cost=2):
            table = CommonTable(self._name("w"), [Kind.INTEGER, *self._kinds(2)])
            recursive = "RECURSIVE " if self._chance(0.45) else ""
            definition = (
                self._recursive(scope, table) if recursive else self._query(scope, table.kinds)
            )
            body = self._query(replace(scope, common_tables=[*scope.common_tables, table]), kinds)
            source = self._named(f"({body})", kinds)
            return f"WITH {recursive}{table.name} AS ({definition}) SELECT * FROM {source.sql}"
        if self._spend(0.15, cost=2):
            operation = self._random.choice(SET_OPERATIONS)
            return f"({self._query(scope, kinds)}) {operation} ({self._query(scope, kinds)})"
        if self._spend(0.08):
            return self._ordered(scope, kinds, self._limit())
        keys = self._random.randint(0, 3) if self._spend(0.3) else None
        return self._select(scope, kinds, keys)

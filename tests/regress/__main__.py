"""Compares the SELECTs of PostgreSQL's regression suite. Fails if any answer is different."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness import serve

from regress import oracle, suite
from regress.judge import CHANGES_NO_ANSWER, Finding, Judge, Verdict
from regress.session import Outcome, new_database, run

STATEMENT_SECONDS = 10
SHOWN_CHARACTERS = 600


def run_file(
    program: Path, nodes: int, script: Sequence[suite.Statement], answers: list[oracle.Expectation]
) -> list[Finding]:
    judge, findings = Judge(), []
    with (
        serve(program, f"--nodes={nodes}", "--memory-limit=1GB") as dsn,
        new_database(dsn, "regression", STATEMENT_SECONDS) as cursor,
    ):
        for statement, expected in zip(script, answers, strict=True):
            if CHANGES_NO_ANSWER.match(statement.outline):
                continue
            lost = cursor.connection.closed
            got = Outcome("lost", "the server is gone") if lost else run(cursor, statement)
            if cursor.connection.closed and not lost:
                print(f"The server died at {statement.file}:{statement.line}: {statement.sql}")
            findings.append(judge.judge(statement, expected, got))
    return [finding for finding in findings if finding.statement.file == script[-1].file]


def print_counts(label: str, findings: Sequence[Finding]) -> None:
    counts = Counter(finding.verdict for finding in findings if finding.statement.is_select)
    share = counts[Verdict.AGREE] / counts.total()
    print(f"{label:16}{counts.total():8}", *(f"{counts[v]:9}" for v in Verdict), f"{share:7.1%}")


def print_finding(finding: Finding) -> None:
    statement = finding.statement
    print(f"-- {statement.file}:{statement.line} key {statement.key}: {finding.verdict.value}")
    print(" ".join(statement.sql.split())[:SHOWN_CHARACTERS])
    print(f"   => {finding.detail[:SHOWN_CHARACTERS]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev regress", description=__doc__)
    parser.add_argument("program", type=Path, help="the threescore program")
    parser.add_argument("files", nargs="*", help=f"default: {' '.join(suite.FILES)}")
    parser.add_argument("--nodes", type=int, default=1)
    verdicts = [verdict.value for verdict in Verdict]
    parser.add_argument("--list", action="append", choices=verdicts, default=[], help="repeatable")
    parser.add_argument("--errors", type=int, default=0, metavar="N", help="show the N commonest")
    parser.add_argument("--others", action="store_true", help="show what is no SELECT instead")
    options = parser.parse_intermixed_args()

    suite.fetch()
    scripts = [suite.script(file) for file in options.files or suite.FILES]
    by_file = {
        script[-1].file: run_file(options.program.resolve(), options.nodes, script, answers)
        for script, answers in zip(scripts, oracle.load(scripts), strict=True)
    }
    findings = [finding for part in by_file.values() for finding in part]
    shown = [finding for finding in findings if finding.statement.is_select != options.others]
    for finding in shown:
        if finding.verdict.value in options.list:
            print_finding(finding)
    failed = [f for f in shown if f.verdict in (Verdict.ERROR, Verdict.BLOCKED)]
    causes = Counter(re.sub(r' \(PostgreSQL.*|: ".*"', "", finding.detail) for finding in failed)
    for cause, count in causes.most_common(options.errors):
        print(f"{count:5} {cause}")

    print(f"{'':16} SELECTs", *(f"{name:>9}" for name in verdicts))
    for file, part in by_file.items():
        print_counts(file, part)
    print_counts("all", findings)
    return int(any(f.verdict == Verdict.DIFFERENT and f.statement.is_select for f in findings))


if __name__ == "__main__":
    sys.exit(main())

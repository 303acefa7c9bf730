import argparse
import sys

from bench import tpc, tpcds, tpch, writes

parser = argparse.ArgumentParser(prog="./dev bench")
suites = parser.add_subparsers(title="suites", required=True)
for suite in tpch.SUITE, tpcds.SUITE:
    about = f"the {len(suite.queries)} {suite.title} queries and their load, beside DuckDB"
    tpc.define(suites.add_parser(suite.name, help=about), suite)
writes.define(suites.add_parser("writes", help="inserts and changes, beside PostgreSQL and DuckDB"))
arguments = parser.parse_args()
sys.exit(arguments.run(arguments))

import argparse
import sys

from bench import tpch, writes

parser = argparse.ArgumentParser(prog="./dev bench")
suites = parser.add_subparsers(title="suites", required=True)
tpch.define(suites.add_parser("tpch", help="the 22 TPC-H queries and their load, beside DuckDB"))
writes.define(suites.add_parser("writes", help="inserts and changes, beside PostgreSQL and DuckDB"))
arguments = parser.parse_args()
sys.exit(arguments.run(arguments))

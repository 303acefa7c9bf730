import argparse
import sys

from bench import tpch

parser = argparse.ArgumentParser(prog="./dev bench")
suites = parser.add_subparsers(title="suites", required=True)
tpch.define(suites.add_parser("tpch", help="the 22 TPC-H queries and their load, beside DuckDB"))
arguments = parser.parse_args()
sys.exit(arguments.run(arguments))

import argparse
import sys

from bench import (
    chart,
    clients,
    cluster,
    concurrency,
    design,
    generated,
    limits,
    load,
    memory,
    scaling,
    service,
    tpc,
    tpcds,
    tpch,
    views,
    web_console,
    writes,
)

parser = argparse.ArgumentParser(prog="./dev bench")
suites = parser.add_subparsers(title="suites", required=True)
for suite in tpch.SUITE, tpcds.SUITE:
    about = f"the {len(suite.queries)} {suite.title} queries and their load"
    tpc.define(suites.add_parser(suite.name, help=about), suite)
for folder in generated.suite_folders():
    generated.define(suites, folder)
writes.define(suites.add_parser("writes", help="inserts and changes, beside PostgreSQL and DuckDB"))
cluster.define(suites.add_parser("cluster", help="TPC-H on 1 to 60 compute processes"))
clients.define(suites.add_parser("clients", help="small queries and fetching, beside PostgreSQL"))
concurrency.define(suites.add_parser("concurrency", help="many clients, and cancel, beside DuckDB"))
design.define(suites.add_parser("design", help="storage options, partitions and the advisor"))
limits.define(suites.add_parser("limits", help="how cost grows with very large jobs"))
load.define(suites.add_parser("load", help="loads and exports, beside DuckDB"))
memory.define(suites.add_parser("memory", help="queries that spill, beside DuckDB"))
views.define(suites.add_parser("views", help="a billion rows, with and without a view"))
scaling.define(suites.add_parser("scaling", help="our share of the bandwidth and the cores"))
service.define(suites.add_parser("service", help="starting, and the cost of connections"))
web_console.define(suites.add_parser("console", help="the web console, in headless Chromium"))
chart.define(suites.add_parser("chart", help="draws the figures that --json has written"))
arguments = parser.parse_args()
sys.exit(arguments.run(arguments))

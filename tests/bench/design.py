"""Table design: what each option costs and saves, and how well the advisor chooses."""

import argparse
import tempfile
from pathlib import Path

from bench import CACHE, advisor, compression, monitoring, partitions, skew

PARTS = {
    "compression": compression.measure,
    "partitions": partitions.measure,
    "advisor": advisor.measure,
    "skew": skew.measure,
    "monitoring": monitoring.measure,
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", type=float, default=1, metavar="N", help="of the data (1)")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    for part in arguments.parts:
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            PARTS[part](Path(scratch), arguments.scale)
        print()
    return 0

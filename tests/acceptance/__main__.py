"""Runs every script on a new Threescore, and on the PostgreSQL that the PG* variables name."""

import argparse
import sys
from pathlib import Path

from harness import serve

from acceptance.compare import LAYOUTS, compare


def main() -> int:
    parser = argparse.ArgumentParser(prog="acceptance", description=__doc__)
    parser.add_argument("program", type=Path, help="the threescore program")
    parser.add_argument("--nodes", type=int, default=1)
    options = parser.parse_args()
    scripts = sorted(Path(__file__).parent.glob("*/*.sql"))
    with serve(options.program, f"--nodes={options.nodes}") as dsn:
        passed, failed = compare(dsn, "", scripts, LAYOUTS)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())

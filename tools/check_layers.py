"""Checks that each folder includes only itself and what the USES of its CMakeLists.txt reach."""

import re
import sys
from pathlib import Path

from includes import ROOT, direct_includes

FOLDERS = {
    folder.name: folder
    for folder in (ROOT / "protocol", ROOT / "server", *(ROOT / "engine").iterdir())
    if folder.is_dir()
}


def reachable(name: str) -> set[Path]:
    cmake = (FOLDERS[name] / "CMakeLists.txt").read_text()
    uses = re.search(r"threescore_folder\(\s*USES((?:\s+[a-z_]+)+)", cmake)
    used = uses[1].split() if uses else []
    return {FOLDERS[name]}.union(*map(reachable, used))


def violations(name: str) -> list[str]:
    allowed = reachable(name)
    return [
        f"{file.relative_to(ROOT)}: {name} may not include {header.relative_to(ROOT)}"
        for file in sorted(FOLDERS[name].rglob("*"))
        if file.suffix in (".cc", ".h")
        for header in direct_includes(file)
        if allowed.isdisjoint(header.parents)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(line for name in FOLDERS for line in violations(name)) or None)

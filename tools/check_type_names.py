"""Checks that no two files define a type of the same qualified name.

Nothing else notices, and the linker keeps one type's inline members for both.
This relies on clang-format, which indents all but what stands directly in a namespace.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from includes import ROOT


def linked_types(file: Path) -> Iterator[str]:
    namespaces: list[str] = []
    for line in file.read_text().splitlines():
        if opening := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opening[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (name := re.match(r"(?:struct|class) ([\w:]+)( [^;]*)? \{", line)) and all(namespaces):
            yield "::".join([*namespaces, name[1]])


def clashes() -> list[str]:
    files = defaultdict(set)
    for folder in "protocol", "engine", "server":
        for file in (ROOT / folder).rglob("*"):
            for name in linked_types(file) if file.suffix in (".cc", ".h") else ():
                files[name].add(str(file.relative_to(ROOT)))
    return [
        f"{name} is defined in {' and '.join(sorted(places))}"
        for name, places in files.items()
        if len(places) > 1
    ]


if __name__ == "__main__":
    sys.exit("\n".join(clashes()) or None)

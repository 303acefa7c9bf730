"""Which of our files a C++ file includes."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = _INCLUDE.findall(file.read_text())
    candidates = (folder / name for name in names for folder in (ROOT, file.parent))
    return [path.resolve() for path in candidates if path.is_file()]


def with_all_includes(file: Path) -> set[Path]:
    found = {file}
    pending = [file]
    while pending:
        new = set(direct_includes(pending.pop())) - found
        found |= new
        pending += new
    return found

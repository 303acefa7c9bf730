"""Fetches the suite from Debian's source package, and cuts its files into statements."""

import hashlib
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import CACHE

FOLDER = CACHE / "regress"

FILES = (  # noqa: SIM905
    "boolean case int2 int4 int8 float8 numeric text strings date timestamp timestamptz interval "
    "select select_distinct select_having join subselect union aggregates groupingsets window "
    "with limit arrays jsonb"
).split()
# What a file needs besides test_setup, by the suite's schedule.
NEEDS = {"aggregates": ["create_aggregate"], "join": ["create_misc"], "with": ["create_misc"]}

_SOURCES = """Types: deb-src
URIs: http://deb.debian.org/debian
Suites: bookworm
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg

Types: deb-src
URIs: http://deb.debian.org/debian-security
Suites: bookworm-security
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
"""

_TOKEN = re.compile(
    r"""(?P<skip>\s+|--[^\n]*)
      | (?P<comment>/\*)
      | (?P<command>\\[^\n]*)
      | [eE]'(?:[^'\\]|\\.|'')*'
      | '(?:[^']|'')*'
      | "[^"]*"
      | (?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag)
      | \w+ | .""",
    re.VERBOSE | re.DOTALL,
)
_STRING_WITH_ESCAPES = re.compile(r"'(?:[^'\\]|\\.|'')*'", re.DOTALL)


@dataclass(frozen=True)
class Statement:
    file: str
    line: int
    sql: str
    outline: str  # Its tokens in lower case, with what is in parentheses left out.
    copy_data: str | None = None

    @property
    def key(self) -> str:
        """Names it across versions of the suite."""
        return hashlib.sha256(" ".join(self.sql.split()).encode()).hexdigest()[:8]

    @property
    def is_select(self) -> bool:
        starts = re.match(r"(select|with|values|table|\()(\s|$)", self.outline)
        return bool(starts) and not re.search(r" (into|(?<!for )update|delete) ", self.outline)


def fetch() -> None:
    """Uses lists of its own, so the system's apt set-up stays as it is."""
    if (FOLDER / "sql").is_dir():
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "debian.sources").write_text(_SOURCES)
        Path(folder, "lists", "partial").mkdir(parents=True)
        settings = ["Etc::SourceList=/dev/null", f"Etc::SourceParts={folder}", f"Cache={folder}"]
        apt = [
            "apt-get",
            "-qq",
            *(f"-oDir::{s}" for s in [*settings, f"State::Lists={folder}/lists"]),
        ]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "source", "--download-only", "postgresql-15"], cwd=folder, check=True)
        (archive,) = Path(folder).glob("*.orig.tar.*")
        FOLDER.mkdir(parents=True, exist_ok=True)
        wanted = [f"*/src/test/regress/{part}" for part in ("data", "sql")]
        tar = ["tar", "xf", str(archive), "--strip-components=4", "--wildcards", *wanted]
        subprocess.run(tar, cwd=FOLDER, check=True)


def _end_of_comment(text: str, position: int) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/").finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return len(text)


def _split(file: str) -> Iterator[Statement]:
    """As psql would. Of its commands, only the one that names a data file has an effect."""
    text = (FOLDER / "sql" / f"{file}.sql").read_text()
    position, start, depth = 0, 0, 0
    outline: list[str] = []
    data_file, backslashes_escape = "", False
    while token := (
        (backslashes_escape and _STRING_WITH_ESCAPES.match(text, position))
        or _TOKEN.match(text, position)
    ):
        position, word = token.end(), token[0].lower()
        if token.lastgroup == "comment":
            position = _end_of_comment(text, position)
        elif token.lastgroup == "command":
            if named := re.match(r"\\set filename .*'/(data/.*)'", token[0]):
                data_file = named[1]
        elif word == ";" and depth <= 0:
            sql, data, words = text[start : token.start()], None, " ".join(outline)
            if ":'filename'" in sql:
                sql, data = sql.replace(":'filename'", "STDIN"), (FOLDER / data_file).read_text()
            elif re.match(r"copy .* from stdin", words):
                end = text.index("\n\\.\n", position)
                data, position = text[text.index("\n", position) + 1 : end + 1], end + 3
            if re.match(r"(re)?set standard_conforming_strings", words):
                backslashes_escape = words.endswith("off")
            if outline:
                yield Statement(file, text.count("\n", 0, start) + 1, sql, words, data)
            outline, depth = [], 0
        elif token.lastgroup != "skip":
            start = start if outline else token.start()
            depth -= word == ")"
            if depth <= 0:
                outline.append(word)
            depth += word == "("


def script(file: str) -> list[Statement]:
    """The file's statements, after those of its set-up."""
    parts = ["test_setup", *NEEDS.get(file, []), file]
    return [s for part in parts for s in _split(part) if not s.outline.startswith("explain")]

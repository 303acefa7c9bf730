"""Benchmarks that run Threescore beside its peers. `./dev bench` installs what they need."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "threescore"

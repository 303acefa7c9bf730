"""Real clients, each driven against a real server. See README.md."""

import os
from pathlib import Path

FOLDER = Path(__file__).parent
# Where ./dev installs the clients.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "threescore")
POSTGRES_PROGRAMS = Path("/usr/lib/postgresql/15/bin")

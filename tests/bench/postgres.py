"""A throwaway PostgreSQL 15 on loopback, with durable commits."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

_REPORT_AND_WAIT = 'echo "host=127.0.0.1 port=$PGPORT user=$PGUSER password=$PGPASSWORD"; cat'


@contextmanager
def serve() -> Iterator[str]:
    """Gives the connection string."""
    command = ["pg_virtualenv", "-t", "-v", "15", "-o", "fsync=on", "sh", "-c", _REPORT_AND_WAIT]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        try:
            lines = (line for line in server.stdout or () if line.startswith("host="))
            yield next(lines).strip() + " dbname=postgres"
        finally:
            server.communicate()

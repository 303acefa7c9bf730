"""A throwaway PostgreSQL 15 on loopback, with durable commits. Like ours, it trusts clients."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

_REPORT_AND_WAIT = 'echo "host=127.0.0.1 port=$PGPORT user=$PGUSER"; cat'
_INITDB = "--auth=trust --locale=C.UTF-8 --encoding=UTF8"


@contextmanager
def serve(*settings: str) -> Iterator[str]:
    """Gives the connection string. A setting is `name=value`."""
    options = [word for setting in ("fsync=on", *settings) for word in ("-o", setting)]
    command = ["pg_virtualenv", "-t", "-v", "15", "-i", _INITDB, *options]
    command += ["sh", "-c", _REPORT_AND_WAIT]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        try:
            lines = (line for line in server.stdout or () if line.startswith("host="))
            yield next(lines).strip() + " dbname=postgres"
        finally:
            server.communicate()

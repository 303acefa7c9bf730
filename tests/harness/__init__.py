"""What the tools that compare Threescore with PostgreSQL share: servers and connections."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
from psycopg2.extensions import cursor as Cursor


@contextmanager
def serve(program: Path, *flags: str, password: str = "") -> Iterator[str]:
    """Runs Threescore on an empty warehouse, and gives its connection string.

    With no `password` it trusts every client.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [str(program), "serve", f"--data={folder}/data", "--port=0", *flags]
        command.append("--auth=scram" if password else "--auth=trust")
        environment = os.environ | {"THREESCORE_PASSWORD": password}
        with log.open("w") as output:
            server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            while not (listening := re.search(r"listening on \S+ port (\d+)\n", log.read_text())):
                if server.poll() is not None:
                    raise RuntimeError(f"the server did not start:\n{log.read_text()}")
                time.sleep(0.01)
            yield f"host=127.0.0.1 port={listening[1]} user=postgres dbname=postgres"
        finally:
            server.terminate()
            server.wait()


@contextmanager
def connect(dsn: str) -> Iterator[Cursor]:
    with closing(psycopg2.connect(dsn)) as connection:
        connection.autocommit = True
        yield connection.cursor()

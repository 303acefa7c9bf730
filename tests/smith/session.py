"""Runs statements on a server that may crash or hang."""

import select

import psycopg2
from psycopg2.extensions import POLL_OK, POLL_READ, connection

# How long a silent server has before it counts as hanging.
PATIENCE_SECONDS = 30
ANSWERED, TERMINATED, CONNECTION_LOST = "00000", "57P01", "08006"


class Session:
    def __init__(self, dsn: str) -> None:
        self._dsn = dsn
        self._connect()

    def _connect(self) -> None:
        self._connection: connection = psycopg2.connect(self._dsn, async_=True)
        self._wait()

    def _wait(self) -> None:
        while (state := self._connection.poll()) != POLL_OK:
            sockets = [self._connection.fileno()]
            reading, writing = (sockets, []) if state == POLL_READ else ([], sockets)
            if not any(select.select(reading, writing, [], PATIENCE_SECONDS)):
                raise TimeoutError("the server does not answer")

    def _execute(self, sql: str) -> None:
        cursor = self._connection.cursor()
        cursor.execute(sql)
        self._wait()

    def attempt(self, sql: str, timeout_ms: int) -> tuple[str, str]:
        """Runs a statement and undoes it. Gives its SQLSTATE and message."""
        try:
            self._execute(f"BEGIN; SET LOCAL statement_timeout = {timeout_ms}")
            self._execute(sql)
            outcome = ANSWERED, ""
        except psycopg2.Error as error:
            # A statement may end its own session, and libpq then keeps only the message.
            unstated = TERMINATED if "administrator command" in str(error) else CONNECTION_LOST
            outcome = error.pgcode or unstated, error.diag.message_primary or str(error)
        if outcome[0] == TERMINATED or self._connection.closed:
            self._connect()
        else:
            self._execute("ROLLBACK")
        return outcome

    def close(self) -> None:
        self._connection.close()

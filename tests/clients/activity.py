"""Finding another session's query, as tools do before they stop it."""

import time

from clients.database import Database


def pid_running(database: Database, marker: str) -> int:
    """Waits until a query with `marker` in its text runs in another session."""
    running = f"""SELECT pid FROM pg_stat_activity
      WHERE state = 'active' AND query LIKE '%{marker}%' AND pid <> pg_backend_pid()"""
    deadline = time.monotonic() + 60
    while not (found := database.rows(running)):
        assert time.monotonic() < deadline, "the query did not start"
        time.sleep(0.02)
    return int(found[0][0])

"""An imitation of Npgsql 4.0, the driver in Power BI and in Excel's Power Query.

It sends several statements before one Sync, asks for binary results, and can read a column only if
it found the column's type in the catalog when it connected.
"""

from typing import Any

from clients.database import Database

# A type is known by the name of its receive function. One that has no row in pg_proc is lost.
TYPES = """/*** The types ***/
  SELECT n.nspname, t.typname, t.oid, t.typrelid, t.typbasetype,
    CASE WHEN receive.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS type,
    CASE WHEN receive.proname = 'array_recv' THEN t.typelem
         WHEN t.typtype = 'r' THEN rngsubtype ELSE 0 END AS element,
    CASE WHEN receive.proname IN ('array_recv', 'oidvectorrecv') THEN 3
         WHEN t.typtype = 'r' THEN 2 WHEN t.typtype = 'd' THEN 1 ELSE 0 END AS turn
  FROM pg_type AS t
  JOIN pg_namespace AS n ON n.oid = t.typnamespace
  JOIN pg_proc AS receive ON receive.oid = t.typreceive
  LEFT OUTER JOIN pg_class AS c ON c.oid = t.typrelid
  LEFT OUTER JOIN pg_type AS e ON e.oid = t.typelem
  LEFT OUTER JOIN pg_class AS ec ON ec.oid = e.typrelid
  LEFT OUTER JOIN pg_range ON pg_range.rngtypid = t.oid
  WHERE t.typtype IN ('b', 'r', 'e', 'd') OR (t.typtype = 'c' AND c.relkind = 'c')
    OR (t.typtype = 'p' AND t.typname IN ('record', 'void'))
    OR (receive.proname = 'array_recv' AND (e.typtype <> 'c' OR ec.relkind = 'c'))
  ORDER BY turn"""
FIELDS = """SELECT t.oid, a.attname, a.atttypid FROM pg_type AS t
  JOIN pg_class AS c ON c.oid = t.typrelid JOIN pg_attribute AS a ON a.attrelid = t.typrelid
  WHERE t.typtype = 'c' AND c.relkind = 'c' AND attnum > 0 AND NOT attisdropped
  ORDER BY t.typname, a.attnum"""
LABELS = """SELECT pg_type.oid, enumlabel FROM pg_enum JOIN pg_type ON pg_type.oid = enumtypid
  ORDER BY oid, enumsortorder"""

Rows = list[tuple[Any, ...]]


class Npgsql:
    def __init__(self, database: Database) -> None:
        self.connection = database.connect()
        self.connection.prepare_threshold = None
        self.types, self.fields, self.labels = (
            c.fetchall() for c in self.send(TYPES, FIELDS, LABELS)
        )

    def send(self, *statements: str) -> list[Any]:
        """Gives a cursor for each statement."""
        with self.connection.pipeline():
            return [self.connection.execute(sql.encode(), binary=True) for sql in statements]

    def query(self, sql: str) -> Rows:
        """Runs it as on a connection that has come from the pool."""
        self.connection.execute("DISCARD ALL")
        (cursor,) = self.send(sql)
        known = {oid for _, _, oid, *_ in self.types}
        assert {column.type_code for column in cursor.description} <= known
        return list(cursor)

    def close(self) -> None:
        self.connection.close()

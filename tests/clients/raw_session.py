"""The protocol's messages as bytes, for comparing two servers' answers one message at a time."""

import os
import socket
import struct
from collections.abc import Sequence
from typing import Any

from clients.database import Database

Reply = tuple[Any, ...]
Text = str | bytes

SYNC = b"S\0\0\0\4"
FLUSH = b"H\0\0\0\4"
COPY_DONE = b"c\0\0\0\4"
FIRST_USER_OID = 16384
# An error's severity, SQLSTATE and position, and the objects that it names.
ERROR_FIELDS = b"SCPstcdn"


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!i", len(body) + 4) + body


def string(text: Text) -> bytes:
    return (text.encode() if isinstance(text, str) else text) + b"\0"


def counted(code: str, numbers: Sequence[int]) -> bytes:
    return struct.pack(f"!h{len(numbers)}{code}", len(numbers), *numbers)


def item(value: bytes | None) -> bytes:
    return struct.pack("!i", -1) if value is None else struct.pack("!i", len(value)) + value


def query(sql: Text) -> bytes:
    return message(b"Q", string(sql))


def parse(sql: Text, name: Text = "", types: Sequence[int] = ()) -> bytes:
    return message(b"P", string(name) + string(sql) + counted("I", types))


def bind(
    *values: bytes | None,
    statement: Text = "",
    portal: Text = "",
    sent: Sequence[int] = (),
    wanted: Sequence[int] = (),
) -> bytes:
    """`sent` and `wanted` are the formats of the values and of the result."""
    parameters = struct.pack("!h", len(values)) + b"".join(map(item, values))
    names = string(portal) + string(statement)
    return message(b"B", names + counted("h", sent) + parameters + counted("h", wanted))


def describe_statement(name: Text = "") -> bytes:
    return message(b"D", b"S" + string(name))


def describe_portal(name: Text = "") -> bytes:
    return message(b"D", b"P" + string(name))


def execute(portal: Text = "", rows: int = 0) -> bytes:
    return message(b"E", string(portal) + struct.pack("!i", rows))


def close_statement(name: Text) -> bytes:
    return message(b"C", b"S" + string(name))


def close_portal(name: Text) -> bytes:
    return message(b"C", b"P" + string(name))


def copy_data(data: bytes) -> bytes:
    return message(b"d", data)


def run(sql: Text, *values: bytes | None, sent: int = 0, wanted: int = 0) -> bytes:
    """What a driver sends for one statement, but for the Sync."""
    bound = bind(*values, sent=[sent], wanted=[wanted])
    return parse(sql) + bound + describe_portal() + execute()


def shared_oid(oid: int) -> int | str:
    """Two servers number what users make differently."""
    return oid if oid < FIRST_USER_OID else "user"


def columns_in(body: bytes) -> Reply:
    columns = []
    while body:
        name, body = body.split(b"\0", 1)
        table, number, kind, *rest = struct.unpack("!IhIhih", body[:18])
        columns.append((name, shared_oid(table), number, shared_oid(kind), *rest))
        body = body[18:]
    return tuple(columns)


def values_in(body: bytes) -> Reply:
    values: list[bytes | None] = []
    while body:
        (size,) = struct.unpack("!i", body[:4])
        values.append(None if size < 0 else body[4 : 4 + size])
        body = body[4 + max(size, 0) :]
    return tuple(values)


def decode(kind: str, body: bytes) -> Reply:
    """Leaves out what may differ between servers: wording, pids and users' oids."""
    if kind in "EN":
        fields = {chr(f[0]): f[1:] for f in body.split(b"\0") if f and f[0] in ERROR_FIELDS}
        return kind, fields
    if kind == "t":
        return kind, *(shared_oid(oid) for (oid,) in struct.iter_unpack("!I", body[2:]))
    if kind in "TD":
        return kind, *(columns_in if kind == "T" else values_in)(body[2:])
    return kind, body[4:] if kind == "A" else body


class RawSession:
    """Takes over the socket of a connection that libpq has logged in."""

    def __init__(self, database: Database) -> None:
        self.connection = database.connect(sslmode="disable")
        self.socket = socket.socket(fileno=os.dup(self.connection.fileno()))
        self.socket.settimeout(60)
        self.input = self.socket.makefile("rb")

    def close(self) -> None:
        self.input.close()
        self.socket.close()
        self.connection.close()

    def receive(self, last: str = "Z") -> list[Reply]:
        """Up to a message of one of the kinds in `last`, or until the server hangs up."""
        replies = []
        while header := self.input.read(5):
            kind, size = struct.unpack("!ci", header)
            replies.append(decode(kind.decode(), self.input.read(size - 4)))
            if kind.decode() in last:
                break
        return replies

    def exchange(self, sent: bytes, last: str = "Z") -> list[Reply]:
        self.socket.sendall(sent)
        return self.receive(last)

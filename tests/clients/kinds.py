"""The first row of the table `kinds` in shop.sql, as Python's drivers give it."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from typing import Any
from uuid import UUID

KINDS: dict[str, Any] = {
    "id": 1,
    "flag": True,
    "small": -32768,
    "big": 9007199254740993,
    "single": 1.5,
    "wide": 0.1,
    "exact": Decimal("-12345.678"),
    "word": "żółw 🐢",
    "bounded": "ten",
    "padded": "ab  ",
    "bytes": b"\x00\xff\x10",
    "day": date(2024, 2, 29),
    "clock": time(13, 14, 15, 500000),
    "moment": datetime(2024, 2, 29, 13, 14, 15, 123456),
    "instant": datetime(2024, 2, 29, 11, 14, 15, tzinfo=UTC),
    "span": timedelta(days=3, hours=4, minutes=5, seconds=6),
    "token": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "document": {"a": [1, 2]},
    "tree": {"b": None},
    "host": IPv4Address("192.0.2.1"),
    "numbers": [1, None, 3],
    "words": ["a b", "c"],
}

"""Whatever a parser lets through goes on to PostgreSQL."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime


def assert_storable(value):
    match value:
        case str():
            assert b"\x00" not in value.encode()  # which raises for half an emoji
        case datetime():
            assert 1 < value.astimezone(UTC).year < 9999  # and so it exists in any time zone
        case dict():
            assert_storable(list(value.items()))
        case list() | tuple():
            for each in value:
                assert_storable(each)
        case _ if is_dataclass(value):
            assert_storable([getattr(value, each.name) for each in fields(value)])

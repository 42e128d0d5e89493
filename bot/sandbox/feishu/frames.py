"""The long connection's frames, which are protobuf."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Frame:
    method: int  # 0 is control, 1 is data
    headers: dict[str, str]
    payload: bytes | None = None
    seq_id: int = 0
    log_id: int = 0
    service: int = 7

    def encode(self) -> bytes:
        numbers = enumerate((self.seq_id, self.log_id, self.service, self.method), start=1)
        raw = b"".join(_varint(field << 3) + _varint(number) for field, number in numbers)
        for name, text in self.headers.items():
            raw += _delimited(5, _delimited(1, name.encode()) + _delimited(2, text.encode()))
        return raw if self.payload is None else raw + _delimited(8, self.payload)

    @classmethod
    def decode(cls, raw: bytes) -> Self:
        pairs = (dict(_fields(value)) for field, value in _fields(raw) if field == 5)
        found = dict(_fields(raw))
        headers = {pair[1].decode(): pair[2].decode() for pair in pairs}
        return cls(found[4], headers, found.get(8), found[1], found[2], found[3])


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _delimited(field: int, value: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(value)) + value


def _fields(raw: bytes) -> Iterator[tuple[int, Any]]:
    stream = iter(raw)

    def varint(first: int) -> int:
        return first if first < 128 else first & 127 | varint(next(stream)) << 7

    for first in stream:
        tag, number = varint(first), varint(next(stream))
        yield tag >> 3, bytes(next(stream) for _ in range(number)) if tag & 7 else number

"""The long connection's frames, which are protobuf."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Self

from cachetools import TTLCache

CONTROL, DATA = 0, 1

_NUMBER, _BYTES = 0, 2  # protobuf's wire types. A frame has no others.
_HEADER, _PAYLOAD = 5, 8
_TEXTS = (6, 7, 9)  # fields that mean nothing to us, and go back in our answer
_LONGEST_NUMBER = 10  # bytes
_MOST_PARTS, _MOST_EVENTS_IN_PARTS, _SECONDS_BETWEEN_PARTS = 64, 256, 5


@dataclass(frozen=True, slots=True)
class Frame:
    method: int
    headers: dict[str, str]
    payload: bytes | None = None
    seq_id: int = 0
    log_id: int = 0
    service: int = 0
    texts: tuple[tuple[int, bytes], ...] = ()

    def encode(self) -> bytes:
        fields: list[tuple[int, int | bytes]] = [
            *enumerate((self.seq_id, self.log_id, self.service, self.method), start=1),
            *self.texts,
        ]
        for name, text in self.headers.items():
            fields.append((_HEADER, _encode(1, name.encode()) + _encode(2, text.encode())))
        if self.payload is not None:
            fields.append((_PAYLOAD, self.payload))
        return b"".join(_encode(*each) for each in sorted(fields, key=lambda each: each[0]))

    @classmethod
    def decode(cls, raw: bytes) -> Self:
        """Raises ValueError if it is not a frame."""
        fields = list(_decode(raw))
        strings = [(field, value) for field, value in fields if isinstance(value, bytes)]
        match dict(fields):
            case {1: int(seq_id), 2: int(log_id), 3: int(service), 4: int(method)}:
                headers = dict(_header(value) for field, value in strings if field == _HEADER)
                texts = tuple(each for each in strings if each[0] in _TEXTS)
                payload = dict(strings).get(_PAYLOAD)
                return cls(method, headers, payload, seq_id, log_id, service, texts)
        raise ValueError("a required field is missing")


class Parts:
    """A large event comes in several frames, in any order."""

    def __init__(self) -> None:
        self._held: TTLCache[str, dict[int, bytes]] = TTLCache(
            _MOST_EVENTS_IN_PARTS, _SECONDS_BETWEEN_PARTS
        )

    def whole(self, frame: Frame) -> bytes | None:
        """The event, once this frame has completed it. Raises ValueError for a misnumbered one."""
        count, place = int(frame.headers.get("sum", 1)), int(frame.headers.get("seq", 0))
        if count <= 1:
            return frame.payload or b""
        if not 0 <= place < count <= _MOST_PARTS:
            raise ValueError(f"part {place} of {count}")
        event_id = frame.headers.get("message_id", "")
        parts = self._held.pop(event_id, {}) | {place: frame.payload or b""}
        if all(each in parts for each in range(count)):
            return b"".join(parts[each] for each in range(count))
        self._held[event_id] = parts
        return None


def _header(raw: bytes) -> tuple[str, str]:
    match dict(_decode(raw)):
        case {1: bytes(name), 2: bytes(text)}:
            return name.decode(), text.decode()
    raise ValueError("a header lacks its name or its value")


def _encode(field: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(field << 3 | _NUMBER) + _varint(value)
    return _varint(field << 3 | _BYTES) + _varint(len(value)) + value


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _decode(raw: bytes) -> Iterator[tuple[int, int | bytes]]:
    stream = BytesIO(raw)
    while stream.tell() < len(raw):
        (field, kind), number = divmod(_read_varint(stream), 8), _read_varint(stream)
        if kind == _NUMBER:
            yield field, number
        elif kind == _BYTES and number <= len(raw) - stream.tell():
            yield field, stream.read(number)
        else:
            raise ValueError("a field is cut short, or of an unknown type")


def _read_varint(stream: BytesIO) -> int:
    number = 0
    for place in range(_LONGEST_NUMBER):
        if not (byte := stream.read(1)):
            break
        number |= (byte[0] & 127) << 7 * place
        if byte[0] < 128:
            return number
    raise ValueError("a number does not end")

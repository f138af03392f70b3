"""Messages as lines on the wire. docs/protocol.md describes them."""

import msgspec

_encode = msgspec.json.Encoder().encode


class RequestError(Exception):
    """A request that cannot be served; the client gets its `line`."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.line = as_line({"type": "error", "error": name, "message": as_text(message)})


class _Request(msgspec.Struct):
    method: str


_decode = msgspec.json.Decoder(_Request).decode


def as_line(message: object) -> bytes:
    """NaN and infinity become null."""
    return _encode(message) + b"\n"


def as_text(value: object) -> str:
    """A file's name need not be UTF-8, but JSON must."""
    return str(value).encode(errors="replace").decode()


def requested_method(line: bytes) -> str:
    try:
        return _decode(line).method
    except (ValueError, RecursionError, msgspec.DecodeError):
        advice = 'Send one JSON object a line, such as {"method": "query"}.'
        raise RequestError("bad_request", advice) from None

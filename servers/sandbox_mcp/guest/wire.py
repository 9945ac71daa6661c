"""Frames as bytes: two lengths, the fields as JSON with a `type`, then the raw data."""

import json
import os
import struct
from contextlib import suppress

from . import Any
from .frames import FRAME_TYPES, Frame

Message = dict[str, Any]

CHUNK_BYTES = 1 << 20
_MAX_FRAME_BYTES = 16 << 20
_BATCH_BYTES = 1 << 14
_LENGTHS = struct.Struct("!II")


def pack(frame: Frame) -> bytes:
    fields = {**vars(frame), "type": type(frame).type_name}
    data: bytes = fields.pop("data", b"")
    body = json.dumps(fields).encode()
    return _LENGTHS.pack(len(body), len(data)) + body + data


def _unpack(body: bytearray, data: bytes) -> Frame:
    try:
        fields = json.loads(body.decode())
        frame_type = FRAME_TYPES[fields.pop("type")]
    except (AttributeError, KeyError, RecursionError, TypeError):
        raise ValueError("not a frame") from None
    fields["data"] = data
    return frame_type(**fields)


class Decoder:
    """Frames from bytes that arrive in any pieces. Raises ValueError on what is not a frame."""

    def __init__(self) -> None:
        self.buffer = bytearray()

    def pop(self) -> Frame | None:
        if len(self.buffer) < _LENGTHS.size:
            return None
        body_length, data_length = _LENGTHS.unpack_from(self.buffer)
        middle = _LENGTHS.size + body_length
        end = middle + data_length
        if end > _MAX_FRAME_BYTES:
            raise ValueError("oversized frame")
        if len(self.buffer) < end:
            return None
        frame = _unpack(self.buffer[_LENGTHS.size : middle], bytes(self.buffer[middle:end]))
        del self.buffer[:end]
        return frame


class Link(Decoder):
    """Frames over a pair of blocking file descriptors. `queue` and `flush_some` never wait for the peer."""

    def __init__(self, reader: int, writer: int) -> None:
        super().__init__()
        self.reader, self.writer = reader, writer
        self._unsent = bytearray()
        self.is_backlogged = False  # the peer had no room for some of it

    def fileno(self) -> int:
        return self.reader

    def fill(self) -> None:
        data = os.read(self.reader, 1 << 18)
        if not data:
            raise EOFError
        self.buffer += data

    def receive(self) -> Frame:
        while (frame := self.pop()) is None:
            self.fill()
        return frame

    def send(self, frame: Frame) -> None:
        self._unsent += pack(frame)
        self.is_backlogged = False
        while self._unsent:
            self._write()

    def queue(self, frame: Frame) -> None:
        """Send with later frames: each write wakes every process between here and the server."""
        self._unsent += pack(frame)
        if len(self._unsent) > _BATCH_BYTES:
            self.flush_some()

    def flush_some(self) -> None:
        """Write as much as the peer has room for."""
        if not self._unsent:
            return
        os.set_blocking(self.writer, False)  # only for a moment, since the reader may be the same socket
        try:
            with suppress(BlockingIOError):
                self._write()
        finally:
            os.set_blocking(self.writer, True)
            self.is_backlogged = bool(self._unsent)

    def _write(self) -> None:
        try:
            written = os.write(self.writer, self._unsent)
        except ConnectionError:
            self._unsent.clear()
            raise
        del self._unsent[:written]

    def close(self) -> None:
        os.close(self.reader)
        os.close(self.writer)


# What a peer that has gone, or that sends nonsense, raises.
BROKEN = (EOFError, ConnectionError, ValueError)

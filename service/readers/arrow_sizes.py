"""How large compressed Arrow data is once unpacked.

pyarrow can only tell by unpacking it. So this reads the sizes from the metadata, which is laid out
by Message.fbs and File.fbs of the Arrow format.
"""

import struct
from collections.abc import Iterator
from typing import Any

from service.readers.arrow import pa

ARROW_FILE = b"ARROW1"
ARROW_STREAM = b"\xff\xff\xff\xff"

# The places of fields in their FlatBuffers tables.
_MESSAGE_HEADER = 2
_DICTIONARY_DATA = 1
_BATCH_BUFFERS, _BATCH_COMPRESSION = 2, 3
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3


def unpacked_size(body: bytes) -> int:
    total = 0
    for message in _messages(body):
        if message.type not in ("record batch", "dictionary"):
            continue
        metadata, data = message.metadata.to_pybytes(), message.body or b""
        batch = _follow(metadata, _number("<I", metadata, 0), _MESSAGE_HEADER)
        if message.type == "dictionary":
            batch = _follow(metadata, batch, _DICTIONARY_DATA)
        compressed = _follow(metadata, batch, _BATCH_COMPRESSION)
        for offset, length in _structs("<qq", metadata, _follow(metadata, batch, _BATCH_BUFFERS)):
            # A compressed buffer starts with its unpacked length.
            stated = _number("<q", data, offset) if compressed and length else 0
            total += max(stated, length, 0)
    return total


def _messages(body: bytes) -> Iterator[pa.Message]:
    buffer = pa.py_buffer(body)
    if not body.startswith(ARROW_FILE):
        yield from pa.ipc.MessageReader.open_stream(buffer)
        return
    end = len(body) - len(ARROW_FILE) - 4
    footer = body[end - _number("<i", body, end) : end]
    for place in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        blocks = _follow(footer, _number("<I", footer, 0), place)
        for offset, _, _ in _structs("<qi4xq", footer, blocks):
            try:
                yield pa.ipc.read_message(buffer.slice(offset))
            except EOFError:
                raise ValueError("a block is empty") from None


def _number(layout: str, data: bytes, at: int) -> int:
    return int(struct.unpack_from(layout, data, at)[0])


def _follow(data: bytes, table: int, place: int) -> int:
    """Where the table or vector that a field refers to starts; 0 if the field is absent."""
    fields = table - _number("<i", data, table)
    entry = 4 + 2 * place
    offset = _number("<H", data, fields + entry) if entry < _number("<H", data, fields) else 0
    return offset and table + offset + _number("<I", data, table + offset)


def _structs(layout: str, data: bytes, vector: int) -> Iterator[tuple[Any, ...]]:
    size = _number("<I", data, vector) * struct.calcsize(layout) if vector else 0
    return struct.iter_unpack(layout, data[vector + 4 : vector + 4 + size])

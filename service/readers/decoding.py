"""Text in any encoding, as UTF-8."""

import codecs
from typing import NamedTuple

from service.readers.arrow import pa
from service.readers.errors import UnreadableError, UnsupportedFormatError

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Offered every encoding that it knows, the detector misreads most small files.
_LEGACY = ["cp1252", "cp1251", "gb18030", "cp932", "cp949"]


class Decoded(NamedTuple):
    utf8: bytes
    encoding: str
    guessed: bool = False


def decode(body: bytes, stated: str | None = None, trained: str | None = None) -> Decoded:
    """`stated` is the user's word, and `trained` the encoding of the model's training file."""
    if stated is None and b"\0" not in body[:4] and _is_utf8(body):
        return Decoded(body.removeprefix(codecs.BOM_UTF8), "utf-8")
    encoding = codecs.lookup(stated or _detect(body, trained)).name
    try:
        utf8 = body.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        line = body.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UnreadableError(
            f"Line {line} is not valid {encoding}. Set `encoding`, or save the file as UTF-8."
        ) from None
    return Decoded(utf8, encoding, not (stated or encoding == trained or "utf" in encoding))


def _is_utf8(body: bytes) -> bool:
    if body.isascii():
        return True
    # Unlike bytes.decode, Arrow checks without a copy.
    offsets = pa.array([0, len(body)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(body)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _detect(body: bytes, trained: str | None) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(body, cp_isolation=_UNICODE + ([trained] if trained else _LEGACY)).best()
    if best is None:
        raise UnsupportedFormatError(
            "This is not text in a known encoding. Set `encoding`, or save the table as UTF-8 CSV."
        )
    return best.encoding

"""Text in any encoding, as UTF-8."""

import codecs
import re
from typing import NamedTuple

from service.readers.arrow import pa
from service.readers.errors import UnreadableError, UnsupportedFormatError

# Offered every encoding that it knows, the detector misreads many small files.
_OFFERED = [
    *["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"],
    *["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "gb18030", "big5hkscs", "cp932", "cp949"],
]
_MARKED_UNICODE = re.compile(rb"(?s)\xff\xfe|\xfe\xff|\xef\xbb\xbf|.{0,3}\0")
_WORD = re.compile(rb"[@-\xff]{2,}|[\xc0-\xff]")  # A lone sign such as £ is none.
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SAMPLE = 200_000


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
    import chardet

    is_marked = _MARKED_UNICODE.match(body)
    if trained and "utf" not in trained and not is_marked:
        return trained
    found = chardet.detect(
        body[:_SAMPLE] if is_marked else _telling_words(body),
        include_encodings=_OFFERED,
        no_match_encoding=None,
        empty_input_encoding="cp1252",
    )["encoding"]
    if found is None:
        raise UnsupportedFormatError(
            "This is not text in a known encoding. Set `encoding`, or save the table as UTF-8 CSV."
        )
    return found


def _telling_words(body: bytes) -> bytes:
    """Each word beyond ASCII, once: figures and repeats mislead a detector made for prose."""
    first = _NOT_ASCII.search(body)
    start = max(first.start() - 100, 0) if first else 0
    words = _WORD.findall(body, start, start + _SAMPLE)
    telling = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    return telling and telling + b"\n"

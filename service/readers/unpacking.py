"""gzip, within the limits."""

import gzip
import io
import zlib

from service.readers.errors import UnreadableError
from service.readers.limits import MIB, Limits

_ANY_RATIO_BELOW = 64 * MIB


def gunzip(body: bytes, limits: Limits) -> bytes:
    """Unpack `body` if it is gzip, and stop as soon as it passes a limit."""
    limits.check("max_bytes", len(body), "bytes")
    if not body.startswith(b"\x1f\x8b"):
        return body
    packed, unpacked = io.BytesIO(body), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while piece := stream.read(MIB):
                size = unpacked.tell() + len(piece)
                limits.check("max_bytes", size, "unpacked bytes")
                if size > _ANY_RATIO_BELOW:
                    limits.check(
                        "max_compression_ratio",
                        size // packed.tell(),
                        "unpacked bytes for each byte of gzip",
                        "Send the file unpacked",
                    )
                unpacked.write(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError(f"The gzip data is damaged ({error}). Pack it again.") from None
    return unpacked.getvalue()

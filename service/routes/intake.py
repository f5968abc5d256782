"""Taking a request's options and tables out of its query, form, JSON or raw body.

It reads the WSGI environment itself. Flask's request object would cut a chunked body at the limit
without a word, take a body that broke off for a whole one, and decode a file sent as a form's text.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

from werkzeug.http import parse_options_header
from werkzeug.sansio import multipart

from core.problems import InputError
from schemas.requests import TABLES
from service.readers import (
    Limits,
    TooLargeError,
    UnreadableError,
    UnsupportedFormatError,
    gunzip,
    parse_json,
)

_STEP = 1 << 20
_MOST_PARTS = 10_000
_MOST_OPTION_BYTES = 1 << 20
_JSON_LINES = ("application/x-ndjson", "application/jsonl")
_starts_object = re.compile(rb"(\xef\xbb\xbf)?\s*\{").match
_is_url_encoded = re.compile(rb"\w+=[^\r\n]*+").fullmatch


def receive(
    environ: WSGIEnvironment, limits: Limits, table: str = "data", needs_model: bool = True
) -> dict[str, Any]:
    """Options and tables by name, not yet checked. A raw body of rows is the table named."""
    query, body = query_options(environ), read_body(environ, limits)
    if not body:
        return query
    content_type = environ.get("CONTENT_TYPE", "")
    kind = content_type.partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        given = _gather(_parts(body, content_type))
    elif kind == "application/x-www-form-urlencoded" and _is_url_encoded(body):
        given = _gather(_url_pairs(body.decode("latin-1")))
    elif kind == "application/json" or (_starts_object(body) and kind not in _JSON_LINES):
        rows_suffice = not needs_model or "model" in query or "models" in query
        given = _unpack_json(body, limits, table, rows_suffice)
    else:
        given = {table: body}
    return _merge(query, given) if query else given


def query_options(environ: WSGIEnvironment) -> dict[str, Any]:
    query = environ.get("QUERY_STRING")
    return _gather(_url_pairs(query)) if query else {}


def read_body(environ: WSGIEnvironment, limits: Limits) -> bytes:
    """The whole body, unpacked, or else an error: never just its first part."""
    stated = environ.get("CONTENT_LENGTH")
    length = int(stated) if stated and stated.isdecimal() else None
    if length is None and not environ.get("wsgi.input_terminated"):
        return b""
    body = b""
    if (length or 0) <= limits.max_bytes:
        try:
            body = environ["wsgi.input"].read(limits.max_bytes + 1 if length is None else length)
        except OSError:
            raise UnreadableError("The body broke off. Send it again.") from None
    if (length or len(body)) > limits.max_bytes:
        raise TooLargeError(
            f"The body is larger than the limit of {limits.max_bytes:,} bytes. Send fewer rows, "
            "or raise TREESERVE_MAX_BYTES."
        )
    if length and len(body) < length:
        raise UnreadableError(f"The body broke off after {len(body):,} bytes. Send it again.")
    coding = environ.get("HTTP_CONTENT_ENCODING", "identity").lower()
    if coding == "identity":
        return body
    if coding in ("gzip", "x-gzip"):
        return gunzip(body, limits)
    raise UnsupportedFormatError("This Content-Encoding is not read. Use gzip, or none.")


def _unpack_json(body: bytes, limits: Limits, table: str, rows_suffice: bool) -> dict[str, Any]:
    """JSON holds options, unless it is a table, or none are needed and it holds no table."""
    try:
        value = parse_json(body, limits)
    except InputError:
        if rows_suffice:
            return {table: body}  # Perhaps JSON Lines. If not, the readers say what is wrong.
        raise
    if isinstance(value, list):
        return {table: value}
    if not isinstance(value, dict):
        raise InputError("The body must be a JSON object of options, or a table.")
    if "columns" in value and "model" not in value and "models" not in value:
        return {table: value}
    return value if not rows_suffice or table in value or "row" in value else {table: body}


def _merge(query: dict[str, Any], body: dict[str, Any]) -> dict[str, Any]:
    for name in query.keys() & body.keys():
        if query[name] != body[name]:
            raise InputError(f"`{name}` is in both the query and the body. Give it once.", name)
    return query | body


def _gather(pairs: Iterable[tuple[str, bytes]]) -> dict[str, Any]:
    """Tables stay bytes and options become text. What is repeated becomes a list."""
    gathered: dict[str, list[Any]] = {}
    for name, value in pairs:
        gathered.setdefault(name, []).append(value if name in TABLES else _text(name, value))
    return {name: values if values[1:] else values[0] for name, values in gathered.items()}


def _text(name: str, value: bytes) -> str:
    try:
        if len(value) <= _MOST_OPTION_BYTES:
            return value.decode()
    except UnicodeDecodeError:
        pass
    raise InputError(
        f"`{name}` is not a short text in UTF-8. If it is a table, send it as `data`.", name
    )


def _url_pairs(text: str) -> list[tuple[str, bytes]]:
    """WSGI hands over bytes as Latin-1, and so they are kept until they are known to be text."""
    try:
        pairs = parse_qsl(text, True, encoding="latin-1", max_num_fields=_MOST_PARTS)
    except ValueError:
        raise TooLargeError(f"A form may have {_MOST_PARTS:,} fields. Send JSON.") from None
    return [(name, value.encode("latin-1")) for name, value in pairs]


def _parts(body: bytes, content_type: str) -> Iterator[tuple[str, bytes]]:
    boundary = parse_options_header(content_type)[1].get("boundary", "")
    decoder = multipart.MultipartDecoder(boundary.encode(), max_parts=_MOST_PARTS)
    stream, name, part = io.BytesIO(body), "", io.BytesIO()
    try:
        while not isinstance(event := decoder.next_event(), multipart.Epilogue):
            if isinstance(event, multipart.NeedData):
                decoder.receive_data(stream.read(_STEP) or None)
            elif isinstance(event, multipart.Field | multipart.File):
                name, part = event.name or "", io.BytesIO()
            elif isinstance(event, multipart.Data):
                part.write(event.data)
                if not event.more_data:
                    yield name, part.getvalue()
    except ValueError:
        raise UnreadableError(
            "The form is broken or incomplete. Let the client set Content-Type and its boundary."
        ) from None

"""Parquet and Arrow, whose columns come with types."""

import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from core.problems import InputError
from schemas.reading import Format
from service.readers.arrow import pa, pc
from service.readers.arrow_sizes import ARROW_FILE, unpacked_size
from service.readers.cells import EXACT, Cells, Raw, UnusableColumnError
from service.readers.errors import UnreadableError
from service.readers.limits import Limits
from service.readers.names import clean

_types = pa.types


@contextmanager
def _refusing_damage(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, IndexError, struct.error) as error:
        raise UnreadableError(
            f"The {what} data is damaged or cut short ({str(error)[:200].strip()}). Save it again."
        ) from None


def read_arrow(body: bytes, limits: Limits) -> Cells:
    with _refusing_damage("Arrow"):
        limits.check("max_bytes", unpacked_size(body), "unpacked bytes")
        opener = pa.ipc.open_file if body.startswith(ARROW_FILE) else pa.ipc.open_stream
        table = opener(pa.py_buffer(body)).read_all()
        limits.check_shape(table.num_rows, table.num_columns)
        table.validate()
        return _cells("arrow", table.column_names, table.num_rows, table.column, limits)


def read_parquet(body: bytes, limits: Limits) -> Cells:
    import pyarrow.parquet as parquet

    with _refusing_damage("Parquet"):
        metadata = parquet.read_metadata(pa.BufferReader(body))
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        rows = sum(max(group.num_rows, 0) for group in groups)
        limits.check_shape(rows, metadata.num_columns)
        limits.check("max_bytes", sum(group.total_byte_size for group in groups), "unpacked bytes")
        # As a dictionary, a long text that is repeated a million times is held once.
        file = parquet.ParquetFile(
            pa.BufferReader(body), metadata=metadata, read_dictionary=range(metadata.num_columns)
        )
        schema, one_reader = file.schema_arrow, threading.Lock()
        names = schema.names

    def column(position: int) -> pa.ChunkedArray:
        if _types.is_nested(kind := schema.field(position).type):
            raise UnusableColumnError(f"values of type {kind}")
        with one_reader:
            table = file.read([names[position]], use_threads=False)
        if table.num_rows != rows:
            raise ValueError("a column has the wrong number of rows")
        return table.column(table.schema.get_all_field_indices(names[position])[0])

    return _cells("parquet", names, rows, column, limits)


def _cells(
    format: Format,
    names: list[str],
    rows: int,
    column: Callable[[int], pa.ChunkedArray],
    limits: Limits,
) -> Cells:
    def original(position: int) -> pa.ChunkedArray:
        with _refusing_damage(format.title()):
            # Arrow's own kernels trust offsets and indices.
            (array := column(position)).validate(full=True)
            limits.check("max_bytes", sum(map(_repeated_bytes, array.chunks)), "unpacked bytes")
        return array

    def load(position: int) -> Raw:
        return raw_from_arrow(original(position))

    # pandas saves an index that has no name under this one.
    names = ["" if name.startswith("__index_level_") else clean(name) for name in names]
    return Cells(format, names, rows, load, original)


def _repeated_bytes(array: pa.Array) -> int:
    """The length of all its texts, for a type that may hold a text once for many rows."""
    kind = array.type
    if _types.is_dictionary(kind) and _is_text(kind.value_type):
        lengths = pc.binary_length(array.dictionary.cast(pa.large_binary())).take(array.indices)
        return int(pc.sum(lengths).as_py() or 0)
    if len(array) and (_types.is_string_view(kind) or _types.is_binary_view(kind)):
        views = np.frombuffer(array.buffers()[1], np.uint32, 4 * len(array), 16 * array.offset)
        return int(views[::4].sum(dtype=np.int64))  # Each view starts with its length.
    return 0


def raw_from_arrow(array: pa.ChunkedArray) -> Raw:
    try:
        return _convert(array)
    except pa.ArrowException:
        raise UnusableColumnError(f"values of type {array.type}") from None


def _convert(array: pa.ChunkedArray) -> Raw:
    kind = array.type
    if array.null_count == len(array):
        return Raw(np.full(len(array), np.nan))
    if kind.num_fields:
        raise UnusableColumnError(f"values of type {kind}")
    if _types.is_dictionary(kind):
        if _is_text(kind.value_type):
            coded = array.cast(pa.dictionary(pa.int32(), pa.large_string()))
            return Raw(texts=coded, declared_text=True)
        return _convert(array.cast(kind.value_type))
    if _types.is_floating(kind) or _types.is_duration(kind) or _is_exact_integer(array):
        if _types.is_duration(kind):
            per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
            array = pc.divide(array.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
        elif kind != pa.float64():
            array = array.cast(pa.float64())
        whole = array.chunk(0) if array.num_chunks == 1 else array
        return Raw(whole.to_numpy(zero_copy_only=False))
    if _types.is_decimal(kind):
        # Through text, a decimal becomes the very float64 that it does in a CSV file.
        texts = array.cast(pa.large_string())
        return Raw(texts.cast(pa.float64()).to_numpy()) if kind.scale else Raw(texts=texts)
    if _types.is_time(kind):
        return Raw(texts=pc.replace_substring_regex(array.cast(pa.large_string()), r"\.0+$", ""))
    if _types.is_timestamp(kind):
        array = array.cast(pa.timestamp(kind.unit))  # Its values are in UTC, whatever the zone.
    return Raw(texts=array.cast(pa.large_string()), declared_text=_is_text(kind))


def _is_text(kind: pa.DataType) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _is_exact_integer(array: pa.ChunkedArray) -> bool:
    if not _types.is_integer(array.type):
        return False
    return all(abs(end) < EXACT for end in pc.min_max(array).as_py().values())

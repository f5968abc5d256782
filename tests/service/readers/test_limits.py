import gzip
import io
import pickle
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from service.readers import Limits, TooLargeError, UnreadableError, gunzip
from tests.service.readers.helpers import WRITERS, arrow_of, parquet_of, read, workbook_of

TABLE = {"a": [1.5] * 50, "b": [2.5] * 50, "y": [3.5] * 50}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("limit", ["max_bytes", "max_cells", "max_columns"])
def test_each_limit_holds_in_each_format(write, limit):
    body = write(TABLE)
    amount = {"max_bytes": 20, "max_cells": 149, "max_columns": 2}[limit]
    with pytest.raises(TooLargeError, match=f"TREESERVE_{limit.upper()}") as error:
        read(body, limits=Limits(**{limit: amount}))
    assert pickle.loads(pickle.dumps(error.value)).limit == limit
    assert len(read(body, limits=Limits(max_cells=153, max_columns=3)).table.features) == 2


def test_gzip_is_held_to_the_limit_exactly():
    packed = gzip.compress(b"a" * 600) + gzip.compress(b"b" * 400)
    assert len(gunzip(packed, Limits(max_bytes=1000))) == 1000
    with pytest.raises(TooLargeError):
        gunzip(packed, Limits(max_bytes=999))


def test_gzip_that_unpacks_to_gigabytes_is_stopped_early():
    with pytest.raises(TooLargeError, match="MAX_COMPRESSION_RATIO"):
        read(gzip.compress(bytes(1 << 23)) * 2000)


@pytest.mark.parametrize(
    "write",
    [
        lambda columns: arrow_of(columns, compression="zstd"),
        lambda columns: arrow_of(columns, pa.ipc.new_file, "lz4"),
        lambda columns: parquet_of(columns, compression="zstd", use_dictionary=False),
    ],
)
def test_compressed_columns_are_measured_unpacked(write):
    body = write({"x": np.zeros(100_000), "y": np.zeros(100_000)})
    assert len(body) < 100_000
    read(body, limits=Limits(max_bytes=1_700_000))
    with pytest.raises(TooLargeError, match="unpacked bytes"):
        read(body, limits=Limits(max_bytes=1_500_000))


@pytest.mark.parametrize("write", [arrow_of, parquet_of])
def test_a_text_in_a_dictionary_counts_each_time_it_is_used(write):
    body = write({"x": pa.array(["a" * 1000] * 1000).dictionary_encode(), "y": [1] * 1000})
    with pytest.raises(TooLargeError, match="unpacked bytes"):
        read(body, limits=Limits(max_bytes=100_000))


def test_json_has_a_limit_of_its_own():
    for name in ("records", "lines"):
        with pytest.raises(TooLargeError, match="MAX_JSON_BYTES"):
            read(WRITERS[name](TABLE), limits=Limits(max_json_bytes=100))


def test_rows_that_each_bring_a_key_count_as_a_full_table():
    with pytest.raises(TooLargeError, match="MAX_CELLS"):
        read([{f"k{row}": 1} for row in range(100)], limits=Limits(max_cells=5000))


@pytest.mark.parametrize("rows", [0, 300])
def test_an_endless_line_is_refused(rows):
    with pytest.raises(TooLargeError, match="line ends"):
        read(b"x,y\n" * rows + b"a," * (5 << 20))


def edited_workbook(edit):
    source, file = zipfile.ZipFile(io.BytesIO(WRITERS["xlsx"](TABLE))), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, edit(name, source.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(
    "reference", [b'r="XFD1048576"', b"r = 'xfd1048576'", b'x=">" r="XFD1048576"']
)
def test_one_far_cell_does_not_fill_a_grid(reference):
    with pytest.raises(TooLargeError):
        read(edited_workbook(lambda _, xml: xml.replace(b'r="C51"', reference)))


def test_a_workbook_is_measured_unpacked():
    body = edited_workbook(lambda name, xml: xml + b" " * 200_000 * ("sheet1" in name))
    with pytest.raises(TooLargeError, match="MAX_WORKBOOK_BYTES"):
        read(body, limits=Limits(max_workbook_bytes=100_000))


def test_a_workbook_that_understates_its_size_is_damaged():
    body = bytearray(edited_workbook(lambda _, xml: xml))
    entry = body.rindex(b"xl/worksheets/sheet1.xml") - 46
    body[entry + 24 : entry + 28] = (10).to_bytes(4, "little")
    with pytest.raises(UnreadableError):
        read(bytes(body))


def test_a_shared_text_counts_each_time_it_is_used():
    body = workbook_of(data=[["x", "y"], *[["a" * 30_000, 1]] * 100])
    with pytest.raises(TooLargeError, match="MAX_WORKBOOK_BYTES"):
        read(body, limits=Limits(max_workbook_bytes=1_000_000))

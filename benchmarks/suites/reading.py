"""From bytes to a table or to a model's inputs, beside the bare parser of each format."""

import gzip
import io
import resource
import time
import zipfile
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from benchmarks.harness import Result, best_time, peak_mb
from core.dataset import prepare
from core.model import Model
from core.options import Options
from core.training import train
from schemas.reading import NO_OPTIONS, Reading
from service.readers import (
    Encoder,
    Limits,
    Roles,
    TooLargeError,
    TrainingTable,
    read_cells,
    training_table,
)
from service.readers.arrow import pa

LIMITS = Limits()
NAMES = [*(f"x{number}" for number in range(19)), "y"]


def _table(rows: int, decimals: int = 4) -> pa.Table:
    rng = np.random.default_rng(rows)
    return pa.table({name: rng.normal(size=rows).round(decimals) for name in NAMES})


def _written(write: Callable[[pa.Table, io.BytesIO], None], table: pa.Table) -> bytes:
    file = io.BytesIO()
    write(table, file)
    return file.getvalue()


def _write_arrow(table: pa.Table, file: io.BytesIO) -> None:
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 65_536)


def _read(body: bytes) -> TrainingTable:
    return training_table(read_cells(body, NO_OPTIONS, LIMITS), Roles("y"), LIMITS)


def _fresh_peak(body: bytes) -> float:
    pa.default_memory_pool().release_unused()
    return peak_mb(lambda: _read(body))


def _csv(rows: int, decimals: int) -> Iterator[Result]:
    body = _written(arrow_csv.write_csv, _table(rows, decimals))
    job, peak = f"CSV to a table, {rows:,} x 20, {decimals} decimals", _fresh_peak(body)
    ours = best_time(lambda: _read(body), 3, 4)
    bare = best_time(lambda: arrow_csv.read_csv(pa.py_buffer(body)), 3, 4)
    yield Result(job, "bare pyarrow.csv", ours, bare, at_most=2, peak_mb=peak)
    yield Result(f"{job}: memory", "the file", peak, len(body) / 1e6, "MB", at_most=4)


def bench_csv() -> Iterator[Result]:
    yield from _csv(1_000_000, 4)


def bench_long_numbers() -> Iterator[Result]:
    yield from _csv(1_000_000, 15)


def bench_mixed_csv() -> Iterator[Result]:
    rows, rng = 1_000_000, np.random.default_rng(0)
    words = pa.array([f"kind {number}" for number in range(50)])
    makers = [
        lambda: rng.normal(50, 10, rows).round(3),
        lambda: rng.integers(0, 1000, rows),
        lambda: pa.array(rng.random(rows).round(4), mask=rng.random(rows) < 0.1),
        lambda: words.take(rng.integers(0, 50, rows)),
        lambda: rng.integers(18_000, 20_000, rows).astype("datetime64[D]"),
    ]
    columns = {name: makers[-at % 5]() for at, name in enumerate(reversed(NAMES))}
    body = _written(arrow_csv.write_csv, pa.table(columns))
    del columns
    peak, ours = _fresh_peak(body), best_time(lambda: _read(body), 3, 4)
    bare = best_time(lambda: arrow_csv.read_csv(pa.py_buffer(body)), 3, 4)
    job = "CSV to a table, 1,000,000 x 20, with categories, dates and gaps"
    yield Result(job, "bare pyarrow.csv", ours, bare, at_most=2, peak_mb=peak)


def _copies(name: str, write: Callable[[pa.Table, io.BytesIO], None]) -> Iterator[Result]:
    _read(_written(write, _table(100)))  # Loads the libraries.
    peak = _fresh_peak(_written(write, _table(1_000_000, 15)))
    # One copy, and the columns that are on their way.
    job = f"{name} to a table, 1,000,000 x 20: memory"
    yield Result(job, "its float64 size", peak, 160, "MB", at_most=1.25)


def bench_arrow() -> Iterator[Result]:
    yield from _copies("Arrow", _write_arrow)


def bench_parquet() -> Iterator[Result]:
    yield from _copies("Parquet", parquet.write_table)


def _model() -> tuple[Model, Reading]:
    """A tree that uses every column."""
    table, reading, *_ = _read(_written(arrow_csv.write_csv, _table(5000)))
    options = Options(pruning="none")
    return train(prepare(table, options), options).model, reading


def bench_small_requests() -> Iterator[Result]:
    model, reading = _model()
    encoder, rows = Encoder(model, reading), _table(10)
    body, row = _written(arrow_csv.write_csv, rows), rows.to_pylist()[0]
    took = best_time(lambda: encoder.table(read_cells(body, NO_OPTIONS, LIMITS, reading)), 200)
    yield Result("10 x 20 CSV to inputs", "a budget", took * 1e3, 2, "ms", at_most=1)
    took = best_time(lambda: encoder.row(row), 2000)
    yield Result("a JSON row of 20 to inputs", "a budget", took * 1e6, 50, "µs", at_most=1)


def _swollen_workbook() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", "")
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(300):
                sheet.write(b" " * (1 << 20))
    return file.getvalue()


def bench_refusals() -> Iterator[Result]:
    zeros = pa.table({"y": pa.chunked_array([np.zeros(1 << 22)] * 64)})
    packed = io.BytesIO()
    with pa.ipc.new_stream(
        packed, zeros.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ) as writer:
        writer.write_table(zeros)
    bodies = {
        "gzip of 100 GB": gzip.compress(b"1,2\n" * (1 << 22)) * 6000,
        "CSV of 120 million cells": b"x,y\n" + b"1,2\n" * 60_000_000,
        "Arrow of 2 GB": packed.getvalue(),
        "xlsx of 300 MB": _swollen_workbook(),
    }
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    for name, body in bodies.items():
        start = time.perf_counter()
        try:
            _read(body)
        except TooLargeError:
            yield Result(f"refuse {name}", "a budget", time.perf_counter() - start, 2, at_most=1)
        else:
            raise AssertionError(f"{name} was accepted")

"""Writing one table in every format, and reading it back in plain Python values."""

import csv
import gzip
import io
import json
import math
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as parquet

from core.dataset import prepare
from core.options import Options
from core.training import train
from schemas.reading import ReadingOptionsSchema, take_reading_options
from service.readers import Encoder, Limits, Roles, read_cells, training_table

LIMITS = Limits()


def options_of(**given):
    return take_reading_options(ReadingOptionsSchema().load(given))


def cells_of(source, reading=None, limits=LIMITS, **options):
    source = source.encode() if isinstance(source, str) else source
    return read_cells(source, options_of(**options), limits, reading)


def read(source, target="y", task=None, limits=LIMITS, **given):
    roles = {name: given.pop(name) for name in list(given) if name in Roles.__annotations__}
    cells = cells_of(source, None, limits, **given)
    return training_table(cells, Roles(target, **roles), limits, task)


def values_of(column):
    def shown(value):
        if math.isnan(value):
            return None
        if column.kind == "date":
            return datetime.fromtimestamp(value, UTC).isoformat().removesuffix("+00:00")
        return column.levels[int(value)] if column.kind == "categorical" else value

    values = [shown(value) for value in column.values.tolist()]
    if column.kind == "date":
        return [value and value.removesuffix("T00:00:00") for value in values]
    return values


def columns_of(source, **given):
    table = read(source, **given).table
    return {column.name: values_of(column) for column in (*table.features, table.target)}


def column_csv(cells):
    """A file with these cells in column x."""
    return csv_of({"x": cells, "y": range(len(cells))})


def read_column(cells, **given):
    return columns_of(column_csv(cells), **given)["x"]


def fingerprint(table):
    """All that a model can depend on, bit for bit."""
    return [
        (
            column.name,
            column.kind,
            repr(column.levels),
            list(map(repr, (column.values + 0.0).tolist())),
        )
        for column in (*table.features, table.target)
    ]


class Served:
    """A fully grown tree, and the encoder that feeds it."""

    def __init__(self, source, task=None, **given):
        table, self.reading, *_ = read(source, task=task, **given)
        options = Options(task=task, pruning="none", min_samples_leaf=1)
        self.model = train(prepare(table, options), options).model
        self.encoder = Encoder(self.model, self.reading)

    def encode(self, source, strict=False, **options):
        return self.encoder.table(cells_of(source, self.reading, **options), strict)

    def predict(self, source, **options):
        values = self.model.predict(self.encode(source, **options).inputs).values.tolist()
        classes = self.model.target.classes
        return [classes[value] for value in values] if classes else values


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))


def records_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in rows_of(columns)]


def csv_of(columns, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(columns), *rows_of(columns)])
    return text.getvalue().encode()


def workbook_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def parquet_of(columns, **options):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def arrow_of(columns, opener=pa.ipc.new_stream, compression=None, batch=None):
    table, file = pa.table(columns), io.BytesIO()
    with opener(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
        out.write_table(table, batch)
    return file.getvalue()


def _json(value):
    return json.dumps(value, default=str).encode()


WRITERS = {
    "csv": csv_of,
    "tsv": lambda columns: csv_of(columns, delimiter="\t", lineterminator="\n"),
    "quoted": lambda columns: csv_of(columns, delimiter=";", quoting=csv.QUOTE_ALL),
    "utf-16": lambda columns: csv_of(columns).decode().encode("utf-16"),
    "gzip": lambda columns: gzip.compress(csv_of(columns)),
    "records": lambda columns: _json(records_of(columns)),
    "lists": lambda columns: _json({"columns": list(columns), "rows": rows_of(columns)}),
    "lines": lambda columns: b"\n".join(map(_json, records_of(columns))),
    "xlsx": lambda columns: workbook_of(data=[list(columns), *rows_of(columns)]),
    "parquet": lambda columns: parquet_of(columns, row_group_size=3),
    "arrow": lambda columns: arrow_of(columns, batch=3),
    "feather": lambda columns: arrow_of(columns, pa.ipc.new_file, "zstd"),
}

"""Running an export in the real program that it is meant for."""

import sqlite3
from datetime import datetime, timedelta

import duckdb
import numpy as np
import onnxruntime
import psycopg
import pyarrow as pa

from service.exports import export

_EPOCH = datetime(1970, 1, 1)


def typed_columns(model, inputs):
    """The inputs as a user's table would hold them, in every spelling, and some never seen."""
    columns = {}
    for feature, values in zip(model.features, inputs, strict=True):
        cells = [_cell(feature, value, row) for row, value in enumerate(values.tolist())]
        label = type(feature.levels[0]) if feature.levels else str
        kind = {"numeric": float, "date": datetime}.get(feature.kind, label)
        columns[feature.name] = kind, cells
    return columns


def _cell(feature, value, row):
    if value != value:
        unseen = {str: "never seen", int: -12345}.get(type((*feature.levels, None)[0]))
        return unseen if row % 2 else None
    if feature.kind == "categorical":
        ways = [feature.levels[int(value)], *(feature.spellings and feature.spellings[int(value)])]
        return ways[row % len(ways)] if isinstance(ways[0], str) else ways[0]
    return _EPOCH + timedelta(seconds=value) if feature.kind == "date" else value


class Database:
    def __init__(self, dialect, url=None):
        self.dialect = dialect
        if dialect == "postgresql":
            self.connection = psycopg.connect(url, autocommit=True, options="-c jit=off")
        else:
            self.connection = (sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")

    def load(self, columns, table="data"):
        types = {float: "double precision", str: "text", int: "bigint", bool: "boolean"}
        declared = ", ".join(
            '"' + name.replace('"', '""') + '" ' + types.get(kind, "timestamp")
            for name, (kind, _) in columns.items()
        )
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.execute(f"CREATE TABLE {table} ({declared})")
        cells = [cells for _, cells in columns.values()]
        if self.dialect == "duckdb":
            arrays = pa.table({str(place): column for place, column in enumerate(cells)})
            self.connection.register("arrays", arrays)
            self.connection.execute(f"INSERT INTO {table} SELECT * FROM arrays")
        elif self.dialect == "sqlite":
            rows = [
                [str(cell) if isinstance(cell, datetime) else cell for cell in row]
                for row in zip(*cells, strict=True)
            ]
            marks = ", ".join("?" * len(cells))
            self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        else:
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in zip(*cells, strict=True):
                    copy.write_row(row)

    def query(self, sql):
        """The result's columns as (name, cells), in order."""
        cursor = self.connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return list(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))

    def score(self, model, **options):
        return self.query(export(model, "sql", dialect=self.dialect, **options).content.decode())

    def run(self, exported, columns):
        """The predictions, leaves and probabilities."""
        rows = len(next(iter(columns.values()))[1])
        self.load(columns := {"place": (int, list(range(rows))), **columns})
        # PostgreSQL stores a short row wherever there is room for it.
        result = self.query(exported.decode() + "ORDER BY 1" * (self.dialect == "postgresql"))
        assert [name for name, _ in result[: len(columns)]] == list(columns)
        prediction, leaf, *probabilities = (cells for _, cells in result[len(columns) :])
        return prediction, leaf, np.transpose(probabilities)


class Runtime:
    dialect = None

    def run(self, exported, columns):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session, feed = onnxruntime.InferenceSession(exported, options), {}
        for wanted in session.get_inputs():
            kind, cells = columns[wanted.name]
            if wanted.type == "tensor(string)":
                array = np.array(["" if cell is None else str(cell) for cell in cells], object)
            elif kind is datetime:
                array = np.array(
                    [cell and (cell - _EPOCH).total_seconds() for cell in cells], float
                )
            else:
                array = np.array(cells, float)
            feed[wanted.name] = array.reshape(-1, 1)
        prediction, *probabilities, leaf = session.run(None, feed)
        return prediction.tolist(), leaf.tolist(), *(probabilities or [None])


def options_for(runner):
    return {"format": "sql", "dialect": runner.dialect} if runner.dialect else {"format": "onnx"}


def answers(runner, model, inputs):
    return runner.run(export(model, **options_for(runner)).content, typed_columns(model, inputs))


def assert_same_answers(runner, model, inputs):
    expected = model.predict(inputs)
    prediction, leaf, probabilities = answers(runner, model, inputs)
    assert leaf == expected.nodes.tolist()
    if model.target.classes:
        np.testing.assert_allclose(probabilities, expected.outputs, rtol=1e-12, atol=1e-15)
        assert prediction == [model.target.classes[index] for index in expected.values]
        return
    scale = np.abs(expected.values).max()
    np.testing.assert_allclose(prediction, expected.values, rtol=0, atol=1e-12 * scale)
    if not model.tree.has_formulas:
        whole = model.tree.is_leaf[expected.nodes]
        np.testing.assert_array_equal(np.array(prediction)[whole], expected.values[whole])

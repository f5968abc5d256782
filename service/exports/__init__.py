"""A model in a form that other programs run or people read: exactly, or not at all."""

from importlib.util import find_spec
from typing import NamedTuple

from core.model import Model
from core.problems import InputError
from service.exports.dialects import ENGINES
from service.exports.dot import to_dot
from service.exports.rules import to_rules
from service.exports.sql import to_sql

FORMATS = ("rules", "sql", "dot", "onnx")
DIALECTS = tuple(ENGINES)


class Export(NamedTuple):
    content: bytes
    media_type: str
    suffix: str


def export(
    model: Model, format: str, *, dialect: str | None = None, table: str | None = None
) -> Export:
    """`format` is one of FORMATS, and `dialect` one of DIALECTS."""
    if format == "sql":
        query = to_sql(model, ENGINES[dialect or "sqlite"], "data" if table is None else table)
        return Export(query.encode(), "application/sql; charset=utf-8", ".sql")
    for option, value in (("dialect", dialect), ("table", table)):
        if value is not None:
            raise InputError(f"`{option}` applies only to format=sql. Leave it out.", option)
    if format == "rules":
        return Export(to_rules(model).encode(), "text/plain; charset=utf-8", ".txt")
    if format == "dot":
        return Export(to_dot(model).encode(), "text/vnd.graphviz; charset=utf-8", ".dot")
    if find_spec("onnx") is None:
        raise InputError(
            "The ONNX export needs the `onnx` extra. On the server, run `pip install onnx`.",
            "format",
        )
    from service.exports.onnx import to_onnx

    return Export(to_onnx(model), "application/octet-stream", ".onnx")

"""Predictions as a table, in CSV or Arrow."""

from collections.abc import Mapping

import numpy as np

from core.model import Model, Predictions
from core.problems import InputError
from service.readers.arrow import pa, pc
from service.readers.cells import as_text
from service.readers.errors import quoted

CSV = "text/csv"
ARROW = "application/vnd.apache.arrow.stream"

_RUNS_AS_FORMULA = r"^(?:[\t\r]|\s*[-+=@＝＋－＠])"
_NUMBER_OR_BARE_SIGN = r"^ *(?:[-+=@]|[-+]+|[-+][$€£]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?) *$"
_NEEDS_QUOTES = '[",;\t\r\n]'


def prediction_table(
    model: Model,
    predictions: Predictions,
    kept: Mapping[str, pa.ChunkedArray],
    probabilities: bool,
) -> pa.Table:
    classes = model.target.classes
    answers = pa.array(classes).take(predictions.values) if classes else predictions.values
    columns = {"prediction": answers, "leaf": predictions.nodes}
    if probabilities:
        shares = np.ascontiguousarray(predictions.outputs.T)
        columns |= {f"probability_{as_text(label)}": shares[at] for at, label in enumerate(classes)}
    if clash := kept.keys() & columns.keys():
        raise InputError(
            f"The reply has a column {quoted(min(clash))} of its own. Rename the one to keep.",
            "keep",
        )
    return pa.table({**kept, **columns})


def arrow_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def csv_bytes(table: pa.Table) -> bytes:
    """UTF-8, in which no cell can run as a spreadsheet formula."""
    header = ",".join(_cells("", pa.array(table.column_names)).to_pylist())
    columns = map(_cells, table.column_names, table.columns)
    comma, newline, nothing = (pa.scalar(sign, pa.large_string()) for sign in (",", "\n", ""))
    lines = pc.binary_join_element_wise(*columns, comma, null_handling="replace")
    ended = pc.binary_join_element_wise(lines, nothing, newline).combine_chunks()
    return f"{header}\n".encode() + (bytes(ended.buffers()[2]) if len(ended) else b"")


def _cells(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow's own writer would quote every text, and with it each number that was kept."""
    try:
        texts = column.cast(pa.large_string())
    except pa.ArrowException:
        raise InputError(
            f"Column {quoted(name)} cannot be written as CSV. Ask for Arrow, or do not keep it.",
            "keep",
        ) from None
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return texts
    runs = pc.and_not(
        pc.match_substring_regex(texts, _RUNS_AS_FORMULA),
        pc.match_substring_regex(texts, _NUMBER_OR_BARE_SIGN),
    )
    texts = pc.if_else(runs, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    doubled = pc.replace_substring(texts, '"', '""')
    enclosed = pc.replace_substring_regex(doubled, r"(?s)^(.+)$", r'"\1"', max_replacements=1)
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), enclosed, texts)

"""Rows with known answers, and the room that a model's answers to rows take."""

from collections.abc import Sequence
from dataclasses import replace

from core.problems import Notice
from core.table import Feature, Sample, Target
from schemas.reading import Reading
from service.readers import Cells, Limits, encode_sample


def check_room(rows: int, each: int, limits: Limits) -> None:
    """A small table can need much memory, as when each row gets 1,000 probabilities."""
    what = f"figures to work out ({rows:,} rows by {each:,}, for classes, reasons or versions)"
    limits.check("max_cells", rows * each, what, "Send fewer rows")


def validation_sample(
    cells: Cells,
    features: Sequence[Feature],
    target: Target,
    reading: Reading,
    weight: str | None,
    limits: Limits,
    used: Sequence[int] | None = None,
) -> tuple[Sample, tuple[Notice, ...]]:
    """A table to prune by. It is weighted if it has the column that weighted the training rows."""
    check_room(cells.rows, len(target.classes), limits)
    if weight is not None and weight.casefold() not in map(str.casefold, cells.names):
        weight = None
    sample, _, warnings = encode_sample(
        cells, features, target, reading, used=used, weight=weight, limits=limits
    )
    return sample, tuple(replace(n, message=f"In `validation`: {n.message}") for n in warnings)

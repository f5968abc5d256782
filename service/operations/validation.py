"""A table by which to prune."""

from collections.abc import Sequence
from dataclasses import replace

from core.problems import Notice
from core.table import Feature, Sample, Target
from schemas.reading import Reading
from service.readers import Cells, encode_sample


def validation_sample(
    cells: Cells,
    features: Sequence[Feature],
    target: Target,
    reading: Reading,
    weight: str | None,
    used: Sequence[int] | None = None,
) -> tuple[Sample, tuple[Notice, ...]]:
    """Its rows are weighted if it has the column that weighted the training rows."""
    if weight is not None and weight.casefold() not in map(str.casefold, cells.names):
        weight = None
    encoded = encode_sample(cells, features, target, reading, used=used, weight=weight)
    warnings = (replace(n, message=f"In `validation`: {n.message}") for n in encoded.warnings)
    return encoded.sample, tuple(warnings)

"""From a table with known answers to a sample that a model can be judged on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.problems import Notice
from core.table import Feature, Label, Sample, Target
from schemas.reading import Reading
from service.readers.categories import MISSING, UNSEEN, Matcher, fold
from service.readers.cells import EXACT, Cells
from service.readers.columns import ColumnReader
from service.readers.errors import quoted
from service.readers.footers import ends_in_sum, without_last_row, without_total
from service.readers.inputs import Inputs
from service.readers.limits import Limits
from service.readers.missing import as_number
from service.readers.names import clean


class EncodedSample(NamedTuple):
    sample: Sample
    new_classes: tuple[Label, ...]
    """Those that the model lacks. Their indices follow its own."""
    warnings: tuple[Notice, ...]


def encode_sample(
    cells: Cells,
    features: Sequence[Feature],
    target: Target,
    reading: Reading,
    *,
    used: Sequence[int] | None = None,
    weight: str | None = None,
    limits: Limits = Limits(),  # noqa: B008
) -> EncodedSample:
    """Only the features in `used` are read; by default, all."""
    if not cells.rows:
        raise cells.error("The table has no rows. Send at least one.")
    inputs = Inputs(features, range(len(features)) if used is None else used, reading)
    names = inputs.names(without_total(cells))
    answers = inputs.reader(names, target.name, ", the model's target")
    new_classes: tuple[Label, ...] = ()
    if target.classes:
        targets, new_classes = _classes(answers, target.classes, limits)
    else:
        targets = answers.accept(answers.numbers())
    matrix, warnings = inputs.read(names)
    if not target.classes and ends_in_sum(names.cells, targets, matrix):
        cells = without_last_row(cells)
        return encode_sample(
            cells, features, target, reading, used=used, weight=weight, limits=limits
        )

    kept = ~np.isnan(targets)
    if gaps := int(np.count_nonzero(~kept)):
        rows = "1 row was" if gaps == 1 else f"{gaps:,} rows were"
        message = f"{rows} left out for having no {quoted(target.name)}."
        warnings.append(Notice("missing_target", message, target.name, gaps))
    weights = np.ones(len(targets))
    if weight is not None:
        reader = inputs.reader(names, weight, " of weights")
        weights = reader.accept(reader.numbers())
        if (wrong := kept & ~(weights >= 0)).any():
            row = int(np.argmax(wrong))
            shown = "" if np.isnan(weights[row]) else f"{weights[row]:g}"
            raise reader.error(row, shown, "but each row needs a weight of zero or more.")
        kept &= weights > 0
    if not kept.any():
        raise cells.error(f"No row has a {quoted(target.name)} to check against. Fill it in.")
    if not kept.all():
        matrix = np.ascontiguousarray(matrix[:, kept])
    return EncodedSample(Sample(matrix, targets[kept], weights[kept]), new_classes, tuple(warnings))


def _classes(
    reader: ColumnReader, classes: tuple[Label, ...], limits: Limits
) -> tuple[Floats, tuple[Label, ...]]:
    targets = reader.match(Matcher(classes))
    spelled, unseen = reader.spelled, targets == UNSEEN
    codes = np.unique(spelled.codes[unseen])
    what = f"new classes in {quoted(reader.name)} ({len(codes):,})"
    limits.check("max_classes", len(codes), what, "Check that it is the model's target")

    texts = sorted(zip(map(clean, spelled.written.take(codes).to_pylist()), codes, strict=True))
    spellings: dict[str, str] = {}
    new: dict[Label, int] = {}
    indices = np.zeros(len(spelled.written))
    for text, code in texts:
        label = _in_type_of(classes[0], spellings.setdefault(fold(text), text))
        indices[code] = new.setdefault(label, len(classes) + len(new))
    targets[unseen] = indices[spelled.codes[unseen]]
    targets[targets == MISSING] = np.nan
    return targets, tuple(new)


def _in_type_of(example: Label, text: str) -> Label:
    if isinstance(example, bool):
        return {"true": True, "false": False}.get(text.lower(), text)
    number = as_number(text) if isinstance(example, int) else None
    return (
        int(number) if number is not None and number.is_integer() and abs(number) < EXACT else text
    )

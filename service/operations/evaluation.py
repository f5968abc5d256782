"""Scoring stored versions on rows whose answers are known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core import comparison, evaluation
from core.model import Model
from core.problems import InputError, Notice
from core.table import Label, Sample
from schemas.document import Document
from schemas.reading import take_reading_options
from schemas.report import dump_warnings
from service.operations.loading import Served
from service.operations.prediction import predicted_values
from service.operations.samples import check_room
from service.readers import Cells, EncodedSample, Limits, encode_sample, read_cells

_MOST_POINTS = 2000


def evaluate(served: Served, request: dict[str, Any], limits: Limits) -> dict[str, Any]:
    document = served.model.document
    cells = read_cells(request["data"], take_reading_options(request), limits, document.reading)
    sample, new_classes, warnings = _encode(cells, document, request.get("weight"), limits)
    result = evaluation.evaluate(document.model, sample, new_classes)
    reply = {
        "model": served.name,
        "version": served.version,
        "rows": len(sample.targets),
        "metrics": result.metrics,
        "baseline": result.baseline,
        "warnings": dump_warnings(warnings, result.warnings),
    }
    if request.get("points"):
        reply["points"] = _points(document.model, sample, new_classes)
    return reply


def compare(rivals: Sequence[Served], request: dict[str, Any], limits: Limits) -> dict[str, Any]:
    _check_comparable(rivals)
    options = take_reading_options(request)
    models = [rival.model.model for rival in rivals]
    per_row = sum(len(model.used_features) + model.tree.value.shape[1] for model in models)
    entries, cells, reading = [], None, None
    warnings: list[Notice] = []
    for rival in rivals:
        document = rival.model.document
        if cells is None or document.reading != reading:
            reading = document.reading
            cells = read_cells(request["data"], options, limits, reading)
            check_room(cells.rows, per_row, limits)
        sample, new_classes, notices = _encode(cells, document, request.get("weight"), limits)
        entries.append((document.model, sample, new_classes))
        warnings += notices
    if len({len(sample.targets) for _, sample, _ in entries}) > 1:
        raise InputError(
            "These versions were trained with different missing markers, and so would be scored "
            "on different rows. Take the rows without a target out of the table.",
            "data",
        )
    result = comparison.compare(entries, request.get("metric"), request.get("seed") or 0)
    return {
        "metric": result.metric,
        "rows": len(sample.targets),
        "results": [
            {
                "model": rivals[ranked.index].name,
                "version": rivals[ranked.index].version,
                "metrics": ranked.metrics,
                "difference": ranked.difference,
                "interval": ranked.interval,
                "significant": ranked.significant,
            }
            for ranked in result.results
        ],
        "warnings": dump_warnings(tuple(dict.fromkeys(warnings)), result.warnings),
    }


def _encode(cells: Cells, document: Document, weight: str | None, limits: Limits) -> EncodedSample:
    model, used = document.model, document.model.used_features
    check_room(cells.rows, len(model.target.classes), limits)
    return encode_sample(
        cells,
        model.features,
        model.target,
        document.reading,
        used=used,
        weight=weight,
        limits=limits,
    )


def _points(model: Model, sample: Sample, new_classes: tuple[Label, ...]) -> dict[str, list[Any]]:
    count = len(sample.targets)
    rows = np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(np.int64)
    actual = sample.targets[rows].tolist()
    if labels := model.target.classes + new_classes:
        actual = [labels[int(index)] for index in actual]
    predictions = model.predict(sample.inputs.take(rows, axis=1))
    return {"actual": actual, "predicted": predicted_values(model, predictions)}


def _check_comparable(rivals: Sequence[Served]) -> None:
    def aim(rival: Served) -> str:
        model = rival.model.model
        return f"{rival.name}@{rival.version} predicts `{model.target.name}` by {model.task}"

    first = rivals[0].model.model
    for rival in rivals:
        model = rival.model.model
        if (model.target.name.casefold(), model.task) != (first.target.name.casefold(), first.task):
            raise InputError(
                f"{aim(rivals[0])}, but {aim(rival)}. Compare versions that predict the same.",
                "models",
            )

"""Answering rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from core.model import Model, Predictions
from core.problems import InputError
from schemas.reading import ReadingOptions, take_reading_options
from schemas.report import dump_warnings
from service.explanations import explain
from service.operations.loading import Served
from service.operations.samples import check_room
from service.readers import Cells, Encoded, Limits, kept_columns, read_cells
from service.readers.arrow import pa
from service.replies import prediction_table


class Question(NamedTuple):
    """A request for predictions, but for its rows."""

    model: str
    version: str | None
    probabilities: bool
    explain: bool
    keep: tuple[str, ...]
    strict: bool
    reading: ReadingOptions


def question_of(request: dict[str, Any]) -> Question:
    return Question(
        request["model"],
        request.get("version"),
        bool(request.get("probabilities")),
        bool(request.get("explain")),
        tuple(request.get("keep") or ()),
        bool(request.get("strict")),
        take_reading_options(request),
    )


class Answer(NamedTuple):
    served: Served
    question: Question
    encoded: Encoded
    predictions: Predictions
    kept: Mapping[str, pa.ChunkedArray]
    single: bool

    def as_json(self) -> dict[str, Any]:
        model, question, predictions = self.served.model.model, self.question, self.predictions
        lists = {"predictions": predicted_values(model, predictions)}
        if question.probabilities:
            classes, rows = model.target.classes, predictions.outputs.tolist()
            lists["probabilities"] = [dict(zip(classes, row, strict=True)) for row in rows]
        if question.explain:
            lists["explanations"] = explain(model, self.encoded.inputs, predictions)
        reply: dict[str, Any] = {"model": self.served.name, "version": self.served.version}
        reply |= (
            {_SINGULAR[key]: items[0] for key, items in lists.items()} if self.single else lists
        )
        if self.kept:
            kept = {name: column.to_pylist() for name, column in self.kept.items()}
            reply["kept"] = {name: row for name, (row,) in kept.items()} if self.single else kept
        reply["warnings"] = dump_warnings(self.encoded.warnings)
        return reply

    def as_table(self) -> pa.Table:
        if self.question.explain:
            raise InputError("Explanations come only in JSON. Ask for JSON.", "explain")
        model = self.served.model.model
        return prediction_table(model, self.predictions, self.kept, self.question.probabilities)


_SINGULAR = {
    "predictions": "prediction",
    "probabilities": "probabilities",
    "explanations": "explanation",
}


def predict(served: Served, question: Question, row: Any, data: Any, limits: Limits) -> Answer:
    """Answer for `row` or for `data`, whichever is not None."""
    document, encoder = served.model
    if (row is None) == (data is None):
        raise InputError("Give either `row`, for one row, or `data`, for a table.", "data")
    if question.probabilities and not document.model.target.classes:
        raise InputError(
            f"`{served.name}` predicts a number, which has no probabilities. Leave the option "
            "out, or use `explain` for the spread of each leaf.",
            "probabilities",
        )
    if row is None:
        is_read = isinstance(data, Cells)
        cells = data if is_read else read_cells(data, question.reading, limits, document.reading)
        check_room(cells.rows, _cells_per_row(document.model, question), limits)
        encoded = encoder.table(cells, question.strict)
    else:
        encoded = encoder.row(row, question.reading, question.strict)
        if question.keep:
            cells = read_cells([row], question.reading, limits, document.reading, "row")
    kept = kept_columns(cells, question.keep) if question.keep else {}
    predictions = document.model.predict(encoded.inputs)
    return Answer(served, question, encoded, predictions, kept, row is not None)


def _cells_per_row(model: Model, question: Question) -> int:
    """Roughly the memory of one row's answer, in cells. Python's objects take many each."""
    classes = len(model.target.classes)
    cells = classes * (10 if question.probabilities else 1)
    return cells + (20 * (5 + len(model.used_features)) + 10 * classes if question.explain else 0)


def predicted_values(model: Model, predictions: Predictions) -> list[Any]:
    """Numbers, or labels of the type that they came in."""
    values: list[Any] = predictions.values.tolist()
    classes = model.target.classes
    return [classes[index] for index in values] if classes else values

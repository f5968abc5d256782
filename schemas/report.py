"""What training tells, as it stands in both the summary and the document."""

from dataclasses import asdict
from typing import Any, ClassVar, get_args

import jiter
from marshmallow import ValidationError, fields, post_load, validate

from core.metrics import RANKING
from core.options import Algorithm, Pruning
from core.problems import Notice
from core.report import Candidate, PathStep, PruningReport, Report
from schemas.base import Choice, Flag, Number, Object, Schema, Text, WholeNumber, about
from schemas.options import OptionsSchema

COUNT = validate.Range(0, 2**53)
_FIGURES = tuple(RANKING["regression"] | RANKING["classification"])


class Metrics(Object):
    """Figures by name. Later releases may add more, so only the known ones are held to a type."""

    def __init__(self, description: str, **details: Any) -> None:
        properties = {name: {"type": ["number", "null"]} for name in _FIGURES}
        metadata = {"description": description, "properties": properties}
        super().__init__(metadata=metadata, **details)

    def _deserialize(self, value: Any, *args: Any, **details: Any) -> dict[Any, Any]:
        figures = super()._deserialize(value, *args, **details)
        for name in _FIGURES:
            if type(figures.get(name)) not in (int, float, type(None)):
                raise ValidationError({name: ["Must be a number or null."]})
        try:
            jiter.to_json([[[[figures]]]], allow_inf_nan=False)
        except (ValueError, RecursionError):
            raise ValidationError("Must hold finite figures, not deeply nested.") from None
        return figures


class RecordSchema(Schema):
    """Loads a frozen dataclass."""

    record: ClassVar[type]

    @post_load
    def _make(self, data: dict[str, Any], **_: Any) -> Any:
        return self.record(**{k: tuple(v) if type(v) is list else v for k, v in data.items()})


class WarningSchema(RecordSchema):
    record = Notice
    code = Text(required=True)
    message = Text(required=True)
    column = Text()
    count = WholeNumber(validate=COUNT)


class PathStepSchema(RecordSchema):
    """The smallest tree that is best from this alpha up to the next."""

    record = PathStep
    alpha = Number(required=True)
    leaves = WholeNumber(required=True, validate=COUNT)
    risk = Number(required=True)
    cv_error = Number(allow_none=True, **about("The mean loss on held-out rows."))
    cv_se = Number(allow_none=True, **about("Its standard error."))


class PruningSchema(RecordSchema):
    record = PruningReport
    method = Choice(get_args(Pruning), required=True)
    alpha = Number(allow_none=True)
    path = fields.List(fields.Nested(PathStepSchema))


class CandidateSchema(RecordSchema):
    """A learner that `auto` tried."""

    record = Candidate
    algorithm = Choice(get_args(Algorithm), required=True)
    metric = Text(required=True)
    score = Number(required=True)
    score_se = Number(required=True)
    leaves = WholeNumber(required=True, validate=COUNT)
    distilled = Flag(required=True, **about("Whether it also learned from a forest's answers."))


class AssessmentSchema(Schema):
    training = Metrics("On the rows trained on.", allow_none=True)
    cross_validation = Metrics("On each row, by a tree that had not seen it.", allow_none=True)
    validation = Metrics("On the validation rows.", allow_none=True)


class ReportSchema(Schema):
    rows = WholeNumber(required=True, validate=COUNT, **about("The rows trained on."))
    options = fields.Nested(OptionsSchema, required=True)
    metrics = fields.Nested(AssessmentSchema, required=True)
    pruning = fields.Nested(PruningSchema, required=True)
    candidates = fields.List(fields.Nested(CandidateSchema), required=True)
    warnings = fields.List(fields.Nested(WarningSchema), required=True)


def dump_warnings(*groups: tuple[Notice, ...]) -> list[dict[str, Any]]:
    return [
        {key: value for key, value in vars(notice).items() if value is not None}
        for notices in groups
        for notice in notices
    ]


def dump_report(report: Report, roles: dict[str, Any]) -> dict[str, Any]:
    return {
        "rows": report.rows,
        "options": vars(report.options) | roles,
        "metrics": report.metrics,
        "pruning": vars(report.pruning) | {"path": [vars(step) for step in report.pruning.path]},
        "candidates": [asdict(candidate) for candidate in report.candidates],
        "warnings": dump_warnings(report.warnings),
    }

"""The replies, as OpenAPI describes them. Operations build plain values in these shapes."""

from typing import Any, get_args

from marshmallow import fields

from core.table import Kind
from schemas.base import Choice, Flag, Number, Schema, Text, WholeNumber, about
from schemas.document.head import ProvenanceSchema
from schemas.document.node_schema import LABEL
from schemas.explanation import ExplanationSchema
from schemas.reading import ColumnReportSchema, ReadingSchema
from schemas.report import Metrics, WarningSchema
from schemas.requests import NotesSchema


def _prediction(**details: Any) -> fields.Raw:
    return fields.Raw(metadata={"type": ["number", "string", "boolean"]}, **details)


def _probabilities() -> fields.Dict:
    return fields.Dict(values=Number(), **about("From class to probability."))


class ProblemSchema(Schema):
    """RFC 9457."""

    title = Text(required=True)
    status = WholeNumber(required=True)
    detail = Text(required=True, **about("The cause, and the way out."))
    errors = fields.Dict(values=fields.List(Text()), **about("The messages by field."))


class _VersionSchema(Schema):
    model = Text(required=True)
    version = WholeNumber(required=True)


class _WarnedSchema(Schema):
    warnings = fields.List(fields.Nested(WarningSchema), required=True)


class FeatureSummarySchema(Schema):
    name = Text(required=True)
    type = Choice(get_args(Kind), required=True)
    importance = Number(required=True)


class SummarySchema(NotesSchema, ProvenanceSchema, _VersionSchema):
    """One version of a model."""

    target = Text(required=True)
    classes = fields.List(fields.Raw(metadata=LABEL), allow_none=True)
    features = fields.List(fields.Nested(FeatureSummarySchema), required=True)
    leaves = WholeNumber(required=True)
    depth = WholeNumber(required=True)
    pruned_from = WholeNumber(**about("The version that this one was cut from."))
    created_at = fields.DateTime(required=True)


class RowPredictionSchema(_WarnedSchema, _VersionSchema):
    """The answer to `row`."""

    prediction = _prediction(required=True)
    probabilities = _probabilities()
    explanation = fields.Nested(ExplanationSchema)
    kept = fields.Dict(**about("The columns named in `keep`."))


class TablePredictionSchema(_WarnedSchema, _VersionSchema):
    """The answer to `data`; every list is in the rows' order."""

    predictions = fields.List(_prediction(), required=True)
    probabilities = fields.List(_probabilities())
    explanations = fields.List(fields.Nested(ExplanationSchema))
    kept = fields.Dict(**about("The columns named in `keep`, each as a list."))


class EvaluationSchema(_WarnedSchema, _VersionSchema):
    rows = WholeNumber(required=True, **about("The rows that were scored."))
    metrics = Metrics("A figure that is undefined is null.", required=True)
    baseline = Metrics("For always predicting the training mean or majority.", required=True)
    points = fields.Dict(**about("`actual` and `predicted`: two lists of one length."))


class RankedVersionSchema(_VersionSchema):
    metrics = Metrics("A figure that is undefined is null.", required=True)
    difference = Number(required=True, allow_none=True, **about("In `metric`, from the best."))
    interval = fields.List(
        Number(), required=True, allow_none=True, **about("95%, by a paired bootstrap.")
    )
    significant = Flag(required=True, allow_none=True, **about("Whether it is more than noise."))


class ComparisonSchema(_WarnedSchema):
    metric = Text(required=True)
    rows = WholeNumber(required=True)
    results = fields.List(fields.Nested(RankedVersionSchema), required=True, **about("Best first."))


class InspectionSchema(_WarnedSchema):
    rows = WholeNumber(required=True)
    reading = fields.Nested(ReadingSchema, required=True)
    columns = fields.List(fields.Nested(ColumnReportSchema), required=True)

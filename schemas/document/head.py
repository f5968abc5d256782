"""All of the document but its nodes, and the JSON Schema of the whole."""

from typing import Any, get_args

from marshmallow import ValidationError, fields, post_load, validate, validates_schema

from core.options import Algorithm, Task
from core.table import Feature, Kind, Target
from core.tree import EXP, IDENTITY, SOFTMAX
from schemas.base import Choice, Flag, Number, Schema, Text, WholeNumber, about
from schemas.document.node_schema import LABEL, NODE
from schemas.options import ABOVE_ZERO
from schemas.reading import ColumnReportSchema, ReadingSchema
from schemas.report import ReportSchema

FORMAT = "treeserve.model"
FORMAT_VERSION = 1
LINKS = {"identity": IDENTITY, "exp": EXP, "softmax": SOFTMAX}


class _Unchecked(fields.Field[Any]):
    """A list that may be too long for marshmallow to look at item by item."""

    def __init__(self, description: str, items: dict[str, Any], **details: Any) -> None:
        super().__init__(**about(description, type="array", items=items), **details)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> list[Any]:
        if not isinstance(value, list):
            raise ValidationError("Must be a list.")
        return value


def _check_labels(labels: list[Any]) -> None:
    if set(map(type, labels)) not in (set(), {str}, {int}, {bool}):
        raise ValidationError("Must be all text, all whole numbers or all booleans.")
    if len(set(labels)) < len(labels):
        raise ValidationError("Must all differ.")


def _check_spellings(spellings: list[Any]) -> None:
    if not all(type(texts) is list and set(map(type, texts)) <= {str} for texts in spellings):
        raise ValidationError("Must be a list of texts for each category.")


def _check_order(pair: list[float | None]) -> None:
    if len(pair) == 2 and pair[0] is not None and pair[1] is not None and pair[0] > pair[1]:
        raise ValidationError("The lower end must come first.")


def _interval(description: str, open_ended: bool, **details: Any) -> fields.List[float]:
    checks: list[Any] = [validate.Length(equal=2), _check_order]
    end = Number(allow_none=open_ended)
    return fields.List(end, validate=checks, **about(description), **details)


class FeatureSchema(Schema):
    name = Text(required=True)
    type = Choice(get_args(Kind), required=True)
    importance = Number(
        required=True, validate=validate.Range(min=0), **about("How much the tree leans on it.")
    )
    has_gaps = Flag(required=True, **about("Whether training saw missing values."))
    range = _interval("The least and greatest value in training.", False, allow_none=True)
    categories = _Unchecked("Those seen in training.", LABEL, validate=_check_labels)
    spellings = _Unchecked(
        "For each category, the other ways in which the training data wrote it.",
        {"type": "array", "items": {"type": "string"}},
        validate=_check_spellings,
    )

    @post_load
    def _make(self, data: dict[str, Any], **_: Any) -> tuple[Feature, float]:
        levels, spellings = tuple(data.get("categories", ())), data.get("spellings", ())
        span = data.get("range")
        if span if data["type"] == "categorical" else levels:
            raise ValidationError("A categorical feature has `categories`, any other a `range`.")
        if spellings and len(spellings) != len(levels):
            raise ValidationError("Must have one list for each category.", "spellings")
        spelt = tuple(map(tuple, spellings))
        span = span and tuple(span)
        feature = Feature(data["name"], data["type"], levels, spelt, span, data["has_gaps"])
        return feature, data["importance"]


class TargetSchema(Schema):
    name = Text(required=True)
    classes = _Unchecked("Absent in regression.", LABEL, validate=_check_labels)
    class_weights = fields.List(
        Number(validate=ABOVE_ZERO), **about("The cost of missing each class.")
    )

    @post_load
    def _make(self, data: dict[str, Any], **_: Any) -> Target:
        classes, weights = data.get("classes", ()), data.get("class_weights", ())
        if len(weights) != len(classes):
            raise ValidationError("Must have one weight for each class.", "class_weights")
        return Target(data["name"], tuple(classes), tuple(weights))


class FormulaRulesSchema(Schema):
    """What all formulas share. In bounds, null means that this end is open."""

    link = Choice(LINKS, required=True)
    input_bounds = fields.Dict(
        values=_interval("A slope's input is clipped to these.", True), required=True
    )
    output_bounds = _interval("A predicted number is clipped to these.", True, required=True)


class ProvenanceSchema(ReportSchema):
    """What the summary and the document have in common."""

    algorithm = Choice(get_args(Algorithm), required=True)
    task = Choice(get_args(Task), required=True)
    reading = fields.Nested(ReadingSchema, required=True)
    columns = fields.List(fields.Nested(ColumnReportSchema), required=True)
    digest = Text(**about("Equal digests mean equal predictions. An import makes it anew."))
    data_digest = Text(required=True, **about("Of the training table, as it was read."))


class DocumentSchema(ProvenanceSchema):
    """A trained decision tree."""

    format = Choice([FORMAT], required=True)
    format_version = WholeNumber(required=True, validate=validate.OneOf([FORMAT_VERSION]))
    target = fields.Nested(TargetSchema, required=True)
    features = fields.List(fields.Nested(FeatureSchema), required=True)
    formula_rules = fields.Nested(FormulaRulesSchema)
    nodes = _Unchecked(
        "In breadth-first order, the root first.", NODE, required=True, validate=validate.Length(1)
    )

    @validates_schema
    def _check_agreement(self, data: dict[str, Any], **_: Any) -> None:
        names = {feature.name for feature, _ in data["features"]}
        classifies = data["task"] == "classification"
        if len(names) < len(data["features"]):
            raise ValidationError("Their names must all differ.", "features")
        if classifies != bool(data["target"].classes):
            raise ValidationError(
                "Has `classes` if, and only if, `task` is classification.", "target"
            )
        if rules := data.get("formula_rules"):
            if classifies != (rules["link"] == "softmax"):
                raise ValidationError(
                    "Classes, and only they, use `softmax`.", "formula_rules.link"
                )
            if not names.issuperset(rules["input_bounds"]):
                raise ValidationError("May name only `features`.", "formula_rules.input_bounds")

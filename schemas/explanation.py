"""The shape of an explanation, for the OpenAPI description."""

from marshmallow import fields

from schemas.base import Schema, about

_VALUE = {"allow_none": True, **about("The row's value; null if missing or never seen.")}


class ConditionSchema(Schema):
    column = fields.String(required=True)
    value = fields.Raw(required=True, **_VALUE)
    text = fields.String(required=True, **about("The condition in words."))
    above = fields.Raw(**about("A number or date that the value exceeds."))
    at_most = fields.Raw(**about("A number or date that the value does not exceed."))
    categories = fields.List(fields.Raw(), **about("The categories that pass, if 20 or fewer."))
    missing = fields.Boolean(required=True, **about("Whether a missing value passes."))


class ContributionSchema(Schema):
    column = fields.String(required=True)
    value = fields.Raw(required=True, **_VALUE)
    contribution = fields.Float(required=True)
    coefficient = fields.Float(**about("The column's slope in the leaf's formula."))
    reference = fields.Raw(**about("The value at which that slope contributes nothing."))


class _NodeSchema(Schema):
    leaf = fields.Integer(required=True, **about("An index into the document's `nodes`."))
    conditions = fields.List(fields.Nested(ConditionSchema), required=True)
    rows = fields.Float(required=True, **about("Training rows that reached the leaf."))
    weight = fields.Float(required=True, **about("Their summed weights."))
    mean = fields.Float(**about("Their mean target."))
    spread = fields.Float(**about("The leaf's root mean squared error on them."))
    class_shares = fields.Dict(fields.String(), fields.Float())
    formula = fields.String(**about("A regression leaf's formula."))


class BlendedLeafSchema(_NodeSchema):
    share = fields.Float(required=True, **about("How much of the row reached this leaf."))


class BlendSchema(Schema):
    leaves = fields.Integer(required=True, **about("How many leaves the row reached."))
    largest = fields.List(fields.Nested(BlendedLeafSchema), required=True)


class ExplanationSchema(_NodeSchema):
    base = fields.Float(
        required=True,
        **about("With the contributions, adds up to the prediction or its probability."),
    )
    contributions = fields.List(fields.Nested(ContributionSchema), required=True)
    label = fields.Raw(data_key="class", **about("The predicted class."))
    clipped = fields.Boolean(**about("Whether the prediction is held at a bound of its range."))
    blend = fields.Nested(
        BlendSchema, **about("Where a missing value sent the row down all branches of `leaf`.")
    )

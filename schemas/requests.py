"""The options of each operation, whether they come by HTTP or from the command line."""

from typing import Any

from marshmallow import ValidationError, fields, validate

from schemas.base import (
    Choice,
    ColumnName,
    Flag,
    ModelName,
    Number,
    Object,
    Schema,
    Several,
    Text,
    Version,
    WholeNumber,
    about,
    is_name,
    optional,
)
from schemas.options import LearnerOptionsSchema, RolesSchema
from schemas.reading import ReadingOptionsSchema

TABLES = ("data", "validation")
_MOST_COMPARED = 50


class Table(fields.Field[Any]):
    """A file's bytes, or rows in JSON. The readers check what is in it."""

    def __init__(self, description: str, **details: Any) -> None:
        by_column = {
            "type": "object",
            "required": ["columns", "rows"],
            "properties": {
                "columns": {"type": "array", "items": {"type": "string"}},
                "rows": {"type": "array", "items": {"type": "array"}},
            },
        }
        shapes = [{"type": "array", "items": {"type": "object"}}, by_column, {"type": "string"}]
        super().__init__(**about(description, anyOf=shapes), **details)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        if isinstance(value, list) and value and isinstance(value[0], bytes):
            raise ValidationError("Was given more than once. Send one table.")
        if isinstance(value, bytes | list | dict):
            return value
        if isinstance(value, str):
            return value.encode()
        raise ValidationError('Must be a file, a list of rows or {"columns": …, "rows": …}.')


class ModelVersion(Text):
    """`name` or `name@version`, loaded as the two."""

    def _deserialize(self, value: Any, *args: Any, **details: Any) -> Any:
        name, at, version = super()._deserialize(value, *args, **details).partition("@")
        if not is_name(name) or (at and not is_name(version)):
            raise ValidationError("Must be a model's name, or name@version, like `bike@2`.")
        return name, version or None


class NotesSchema(Schema):
    description = Text(validate=validate.Length(max=10_000), **optional("Kept with the version."))
    tags = Object(
        keys=Text(validate=validate.Length(1, 100)),
        values=Text(validate=validate.Length(max=1000)),
        validate=validate.Length(max=100),
        **optional("An object of texts, kept with the version."),
    )


class StoredModelSchema(Schema):
    model = ModelName(required=True, **about("The model's name."))
    version = Version(allow_none=True)


class _LessonSchema(Schema):
    model = ModelName(required=True, **about("The name under which to store the new version."))
    target = ColumnName(required=True, **about("The column to predict."))
    data = Table("The table to learn from.", required=True)
    validation = Table("A second table, by which to prune.")


class TrainRequestSchema(
    ReadingOptionsSchema,
    NotesSchema,
    RolesSchema,
    LearnerOptionsSchema,  # type: ignore[misc]
    _LessonSchema,
):
    pass


class PredictRequestSchema(ReadingOptionsSchema, StoredModelSchema):
    row = Object(**about("One row: an object from column to value. Give this or `data`."))
    data = Table("A table of rows.")
    probabilities = Flag(**optional("Also give each class's probability."))
    explain = Flag(**optional("Also say why each row gets its prediction."))
    keep = Several(ColumnName(), **optional("Input columns to give back beside the predictions."))
    strict = Flag(**optional("Refuse, rather than warn of, rows unlike those seen in training."))


class _KnownAnswersSchema(Schema):
    data = Table("A table that has the target column.", required=True)
    weight = ColumnName(**optional("A column of row weights."))


class EvaluateRequestSchema(ReadingOptionsSchema, _KnownAnswersSchema, StoredModelSchema):
    points = Flag(**optional("Also give up to 2,000 evenly spaced rows, actual and predicted."))


class CompareRequestSchema(ReadingOptionsSchema, _KnownAnswersSchema):
    models = Several(
        ModelVersion(),
        required=True,
        validate=validate.Length(1, _MOST_COMPARED),
        **about("The versions to compare, each as `name` or `name@version`."),
    )
    metric = Text(**optional("What to rank by. Default `rmse`, or `brier` for classes."))
    seed = WholeNumber(
        validate=validate.Range(0, 2**32 - 1), **optional("Decides the resampling. Default 0.")
    )


class InspectRequestSchema(ReadingOptionsSchema):
    data = Table("The table to look at.", required=True)


class PruneRequestSchema(ReadingOptionsSchema, NotesSchema):
    alpha = Number(validate=validate.Range(min=0), **optional("The new price of a leaf."))
    max_leaves = WholeNumber(
        validate=validate.Range(1, 10**9), **optional("The most leaves to keep.")
    )
    validation = Table("A table with the target column, by which to prune.")


class ExportRequestSchema(Schema):
    format = Choice(("rules", "sql", "dot", "onnx"), required=True, **about("What to write."))
    dialect = Choice(("sqlite", "postgresql", "duckdb"), **optional("For `sql`: the database."))
    table = Text(
        validate=validate.Length(1, 1000), **optional("For `sql`: the table that holds the rows.")
    )

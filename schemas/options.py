"""The training options as fields: those that core declares, and the roles of columns."""

from typing import Any, get_args, get_type_hints

from marshmallow import ValidationError, fields, validate

from core.options import DECLARATIONS, Declaration, Options
from schemas.base import Choice, ColumnName, Number, Object, Schema, Several, WholeNumber, optional

ABOVE_ZERO = validate.Range(min=0, min_inclusive=False)


class ClassWeight(fields.Field[Any]):
    _costs = Object(values=Number(validate=ABOVE_ZERO))

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        if isinstance(value, str) and value.lower() == "balanced":
            return "balanced"
        try:
            return self._costs.deserialize(value)
        except ValidationError:
            raise ValidationError(
                'Must be `balanced`, or a number above 0 for each class, like {"yes": 5}.'
            ) from None


def _field(declaration: Declaration, annotation: Any) -> fields.Field[Any]:
    scope = {"x-algorithms": declaration.algorithms, "x-prunings": declaration.prunings}
    metadata = {key: list(names) for key, names in scope.items() if names}
    kinds = [kind for kind in get_args(annotation) if kind is not type(None)]
    if len(kinds) > 1:
        costs = {"type": "object", "additionalProperties": {"type": "number"}}
        shapes = [{"enum": ["balanced", None]}, costs]
        return ClassWeight(**optional(declaration.help, anyOf=shapes, **metadata))
    details = optional(declaration.help, **metadata)
    if kinds[0] not in (int, float):
        return Choice(get_args(kinds[0]), **details)
    closed = not declaration.exclusive
    bounds = validate.Range(
        declaration.least, declaration.most, min_inclusive=closed, max_inclusive=closed
    )
    return (WholeNumber if kinds[0] is int else Number)(validate=bounds, **details)


LearnerOptionsSchema: Any = Schema.from_dict(
    {name: _field(DECLARATIONS[name], hint) for name, hint in get_type_hints(Options).items()},
    name="LearnerOptionsSchema",
)


class RolesSchema(Schema):
    features = Several(ColumnName(), **optional("The only columns to learn from. Default all."))
    ignore = Several(ColumnName(), **optional("Columns to leave out."))
    categorical = Several(ColumnName(), **optional("Columns whose numbers are only labels."))
    weight = ColumnName(**optional("A column of row weights."))
    group = ColumnName(**optional("A column whose equal values stay together in every fold."))
    time = ColumnName(**optional("A column by which rows are scored only from earlier rows."))


class OptionsSchema(LearnerOptionsSchema, RolesSchema):  # type: ignore[misc]
    """Every option as it was resolved; null where it does not apply or sets no limit."""


ROLES = tuple(RolesSchema().fields)


def learner_options(loaded: dict[str, Any]) -> Options:
    return Options(**{name: loaded.get(name) for name in DECLARATIONS})


def column_roles(loaded: dict[str, Any]) -> dict[str, Any]:
    return {name: loaded.get(name) for name in ROLES}

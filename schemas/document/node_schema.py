"""The JSON Schema of one node. It describes what `read_nodes` enforces."""

from typing import Any

LABEL = {"type": ["string", "integer", "boolean"]}


def _of(kind: Any, description: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **more}


def _object(required: dict[str, Any], optional: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }


_FEATURE = {"feature": _of("string", "The name of one of `features`.")}
_MISSING = {
    "description": "The child that takes a missing value, counted from 0, or all by weight.",
    "anyOf": [{"type": "integer", "minimum": 0}, {"const": "all"}],
}
_SPLITS = {
    "threshold": {"threshold": _of("number", "Up to and including this, the first child.")},
    "category": {
        "categories": _of(
            "array",
            "For each child, its categories. Any other counts as missing.",
            items={"type": "array", "items": LABEL},
        )
    },
    "is_missing": {"missing": {"const": 1}},
}
_TERMS = [
    {
        "slope": _of("number", "Times the input, clipped to its bounds."),
        "stand_in": _of("number", "Takes the place of a missing input."),
    },
    {"category": LABEL, "offset": _of("number", "Added if the input is this category.")},
    {"if_missing": _of("number", "Added if the input is missing.")},
]
_FORMULA = _object(
    {
        "intercept": {"type": "number"},
        "terms": {"type": "array", "items": {"oneOf": [_object(_FEATURE | t) for t in _TERMS]}},
    }
)

NODE = _object(
    {
        "id": _of("integer", "The node's place in `nodes`, from 0.", minimum=0),
        "rows": _of("number", "Training rows that came here.", exclusiveMinimum=0),
        "weight": _of("number", "Their summed weights.", exclusiveMinimum=0),
        "value": _of(["number", "array"], "Their mean, or class shares.", items={"type": "number"}),
        "error": _of("number", "Their squared error or misclassified weight, were this a leaf."),
        "impurity": _of("number", "Their summed impurity, by the learner's criterion."),
    },
    {
        "split": {
            "oneOf": [
                _object(_FEATURE | {"type": {"const": name}, "missing": _MISSING} | keys)
                for name, keys in _SPLITS.items()
            ]
        },
        "children": _of("array", "Their ids.", items={"type": "integer"}, minItems=2),
        "formulas": _of("array", "One for a number, or one per class.", items=_FORMULA),
    },
) | {"dependentRequired": {"split": ["children"], "children": ["split"]}}

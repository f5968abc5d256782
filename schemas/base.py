"""The schema and fields that all others are made of.

A value reads the same from JSON as from the text of a query, a form or a command line.
"""

# ruff: noqa: RUF012 (marshmallow merges each class's messages into a new dict)

import difflib
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import jiter
import marshmallow
from marshmallow import RAISE, ValidationError, fields, validate

from core.problems import InputError

_MOST_ERRORS = 10
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
NAME_RULE = "1 to 100 letters, digits, '.', '_' or '-', starting with a letter or digit"
is_name = re.compile(NAME_PATTERN).fullmatch


class InvalidFieldsError(InputError):
    """One or more fields are wrong; `errors` has the messages by each field's path."""

    def __init__(self, errors: dict[str, list[str]]) -> None:
        lines = (f"`{path}`: {' '.join(messages)}" for path, messages in errors.items())
        super().__init__(" ".join(lines), next(iter(errors)))
        self.errors = errors

    def __reduce__(self) -> tuple[Any, ...]:
        return InvalidFieldsError, (self.errors,)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The known word that was probably meant, or else all of them."""
    known = list(known)
    if nearest := difflib.get_close_matches(word[:100].lower(), known, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Use one of: {', '.join(known)}." if known else "Leave it out."


class Schema(marshmallow.Schema):
    """Answers an unknown key with the nearest known one."""

    error_messages = {"unknown": "Unknown.", "type": "Must be an object."}

    def on_bind_field(self, field_name: str, field_obj: fields.Field[Any]) -> None:
        required = f"Required. {field_obj.metadata.get('description', '')}".strip()
        field_obj.error_messages = field_obj.error_messages | {"required": required}

    def handle_error(self, error: ValidationError, data: Any, **_: Any) -> None:
        if self.unknown == RAISE and isinstance(data, Mapping) and isinstance(error.messages, dict):
            known = [field.data_key or name for name, field in self.load_fields.items()]
            for key in [key for key in data if key not in known][:_MOST_ERRORS]:
                error.messages[key] = [f"Unknown name. {suggestion(key, known)}"]


def load(schema: marshmallow.Schema, data: Any) -> Any:
    """What the schema makes of the data, or InvalidFieldsError."""
    try:
        return schema.load(data)
    except ValidationError as error:
        errors: dict[str, list[str]] = {}
        waiting: list[tuple[str, Any]] = [("", error.messages)]
        while waiting and len(errors) < _MOST_ERRORS:
            path, messages = waiting.pop()
            if isinstance(messages, dict):
                inner = sorted(messages.items(), key=lambda item: item[1] == ["Unknown."])
                waiting += [(_extend(path, key), found) for key, found in reversed(inner)]
            else:
                errors[path or "body"] = [str(message) for message in messages]
        raise InvalidFieldsError(errors) from None


def _extend(path: str, key: str | int) -> str:
    if isinstance(key, int):
        return f"{path}[{key}]"
    return path if key == "_schema" else f"{path}.{key[:100]}".removeprefix(".")


def about(description: str, **openapi: Any) -> dict[str, Any]:
    """A field's arguments: its description, and whatever else OpenAPI should say of it."""
    return {"metadata": {"description": description, **openapi}}


def optional(description: str, **openapi: Any) -> dict[str, Any]:
    """Likewise for an option, where null means "not given"."""
    return {"allow_none": True, **about(description, **openapi)}


class WholeNumber(fields.Integer):
    """Takes 2, 2.0 and "2", but not 2.7 or true."""

    default_error_messages = {"invalid": "Must be a whole number."}

    def _validated(self, value: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._validated(value)


class Number(fields.Float):
    default_error_messages = {
        "invalid": "Must be a number, with a point as its decimal mark.",
        "special": "Must be a finite number.",
    }


class Flag(fields.Boolean):
    default_error_messages = {"invalid": "Must be true or false."}


class Text(fields.String):
    default_error_messages = {"invalid": "Must be one piece of text."}


class Choice(Text):
    """One of a few words, in any letter case."""

    def __init__(self, choices: Iterable[str], **details: Any) -> None:
        self.choices = tuple(choices)
        super().__init__(validate=validate.OneOf(self.choices), **details)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if isinstance(value, str) and value.lower() in self.choices:
            return value.lower()
        hint = suggestion(str(value), self.choices)
        raise ValidationError(f"{reprlib.repr(value)} is not a choice. {hint}")


class ColumnName(Text):
    """Columns without a header are called 1, 2 and so on, so a whole number is a name too."""

    def _deserialize(self, value: Any, *args: Any, **details: Any) -> str:
        return super()._deserialize(str(value) if type(value) is int else value, *args, **details)


class Several(fields.List[Any]):
    """A list, of which a query or form may give a single item."""

    def _deserialize(self, value: Any, *args: Any, **details: Any) -> list[Any]:
        return super()._deserialize([value] if isinstance(value, str) else value, *args, **details)


class Object(fields.Dict):
    """An object, which a query or form gives as JSON text."""

    default_error_messages = {"invalid": "Must be a JSON object."}

    def _deserialize(self, value: Any, *args: Any, **details: Any) -> dict[Any, Any]:
        if isinstance(value, str):
            try:
                value = jiter.from_json(value.encode(), catch_duplicate_keys=True)
            except ValueError:
                raise self.make_error("invalid") from None
        return dict(super()._deserialize(value, *args, **details))  # type: ignore[no-untyped-call]


class ModelName(Text):
    def __init__(self, **details: Any) -> None:
        rule = validate.Regexp(f"^{NAME_PATTERN}$(?!\\n)", error=f"Must be {NAME_RULE}.")
        super().__init__(validate=rule, **details)


class Version(fields.Field[str]):
    """A version's number, an alias or `latest`; always loaded as text."""

    def __init__(self, **details: Any) -> None:
        metadata = {
            "description": "A number, an alias or `latest`. Default `production` if the model "
            "has that alias, and otherwise the latest.",
            "type": ["integer", "string"],
        }
        super().__init__(metadata=metadata | details.pop("metadata", {}), **details)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if type(value) in (int, str) and is_name(str(value)):
            return str(value)
        raise ValidationError("Must be a version's number, an alias or `latest`.")

"""How a table is to be read, and how a model's training table was."""

import codecs
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias, get_args

import jiter
from marshmallow import Schema, ValidationError, fields, post_dump, post_load, validate

from core.table import Kind

Format: TypeAlias = Literal["text", "xlsx", "json", "parquet", "arrow", "tensors"]
DateOrder: TypeAlias = Literal["day", "month", "year"]
Role: TypeAlias = Literal["feature", "target", "weight", "group", "time", "left_out"]
Markers: TypeAlias = tuple[str, ...]
MissingValues: TypeAlias = Markers | Mapping[str, Markers]
"""Markers in place of the usual ones, or beside them for each column named."""

_MOST_MARKERS = 1000


@dataclass(frozen=True)
class ReadingOptions:
    """What the user says of a table. None means "detect it"."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    header: bool | None = None
    sheet: str | None = None
    missing_values: MissingValues | None = None


NO_OPTIONS = ReadingOptions()


@dataclass(frozen=True)
class Notation:
    """How one column wrote its numbers or dates. None where it did not show."""

    decimal: str | None = None
    unit: str | None = None
    date_order: DateOrder | None = None
    """Which part comes first in a date such as 03/04/2024."""
    date_format: str | None = None


@dataclass(frozen=True)
class Reading:
    """How the training table was read. It settles what a later, smaller table leaves open."""

    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool = True
    decimal: str | None = None
    missing_values: MissingValues | None = None
    columns: Mapping[str, Notation] = field(default_factory=dict)
    """Every column of the table, also those that were left out."""


@dataclass(frozen=True)
class ColumnReport:
    name: str
    type: Kind | None
    role: Role
    read_as: str = ""
    missing: int | None = None
    reason: str | None = None
    examples: tuple[str, ...] = ()


def _check_encoding(name: str) -> None:
    try:
        "a".encode(name)
        # These would pass for text encodings, but they run escapes or take quadratic time.
        if codecs.lookup(name).name in {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}:
            raise LookupError(name)
    except (LookupError, ValueError):
        raise ValidationError("Not a known encoding. Try utf-8, cp1252 or gb18030.") from None


def _check_date_format(pattern: str) -> None:
    try:
        datetime.strptime(datetime(2024, 12, 31, tzinfo=UTC).strftime(pattern), pattern)
        usable = len(pattern) <= 100 and "%y" in pattern.lower()
    except Exception:  # Besides ValueError, a repeated directive gives re.error.
        usable = False
    if not usable:
        raise ValidationError("Must be a strptime format with a year, such as %d/%m/%Y.")


class _Delimiter(fields.String):
    _BY_NAME: Mapping[str, str] = {
        "comma": ",",
        "semicolon": ";",
        "tab": "\t",
        "\\t": "\t",
        "pipe": "|",
        "space": " ",
        "whitespace": " ",
    }

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> str:
        text = super()._deserialize(value, attr, data, **kwargs)
        text = self._BY_NAME.get(text.lower(), text)
        if len(text) != 1 or not text.isascii() or text.isalnum() or text in '"\r\n\0':
            raise ValidationError("Must be one ASCII sign, or comma, semicolon, tab or space.")
        return text


class _Sheet(fields.String):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> str:
        return super()._deserialize(str(value) if type(value) is int else value, attr, data)


class _MissingValues(fields.Field[MissingValues]):
    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: list(markers) for name, markers in value.items()}
        return None if value is None else list(value)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> MissingValues:
        # A form or a query can only hold an object or an empty list as JSON text.
        lone = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(lone, str) and lone.startswith(("{", "[")):
            try:
                value = jiter.from_json(lone.encode())
            except ValueError:
                raise ValidationError('Not valid JSON. An example: {"co": [-200]}.') from None
        if isinstance(value, dict):
            return {name: self._markers(markers) for name, markers in value.items()}
        return self._markers(value)

    @staticmethod
    def _markers(value: Any) -> Markers:
        markers = value if isinstance(value, list) else [value]
        if len(markers) > _MOST_MARKERS or any(
            type(marker) not in (str, int, float) or marker in (math.inf, -math.inf)
            for marker in markers
        ):
            raise ValidationError(
                f"Must be a list of up to {_MOST_MARKERS} texts or numbers, "
                'or such lists by column, as in {"co": [-200]}.'
            )
        return tuple(str(marker).strip() for marker in markers)


_DECIMAL = validate.OneOf([".", ","])


class ReadingOptionsSchema(Schema):
    """The options of every request that carries a table."""

    encoding = fields.String(
        validate=_check_encoding,
        metadata={"description": "A text file's encoding, such as `cp1252`. Default: detected."},
    )
    delimiter = _Delimiter(
        metadata={
            "description": "The sign between cells, or `comma`, `semicolon`, `tab`, or `space` "
            "for aligned text. Default: detected."
        }
    )
    decimal = fields.String(
        validate=_DECIMAL,
        metadata={"description": "The decimal mark. Default: detected for each column."},
    )
    date_format = fields.String(
        validate=_check_date_format,
        metadata={"description": "How dates are written, such as `%d/%m/%Y`. Default: detected."},
    )
    header = fields.Boolean(
        metadata={
            "description": "`false` names the columns 1, 2, and so on; `true` accepts names that "
            "look like data."
        }
    )
    sheet = _Sheet(
        metadata={"description": "A workbook's sheet, by name or by number counting from 1."}
    )
    missing_values = _MissingValues(
        metadata={
            "description": "Markers of a missing value in place of the usual ones, or further "
            'ones by column: `{"co": [-200]}`.'
        }
    )


_OPTION_NAMES = frozenset(vars(NO_OPTIONS))


def take_reading_options(loaded: dict[str, Any]) -> ReadingOptions:
    """Remove the reading options from a loaded request."""
    if _OPTION_NAMES.isdisjoint(loaded):
        return NO_OPTIONS
    return ReadingOptions(**{name: loaded.pop(name, None) for name in _OPTION_NAMES})


class _SparseSchema(Schema):
    @post_dump
    def drop_unset(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {key: value for key, value in data.items() if value is not None}


class NotationSchema(_SparseSchema):
    decimal = fields.String(validate=_DECIMAL)
    unit = fields.String()
    date_order = fields.String(validate=validate.OneOf(get_args(DateOrder)))
    date_format = fields.String(validate=_check_date_format)

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Notation:
        return Notation(**data)


class ReadingSchema(_SparseSchema):
    format = fields.String(validate=validate.OneOf(get_args(Format)))
    encoding = fields.String(validate=_check_encoding)
    delimiter = _Delimiter()
    sheet = fields.String()
    header = fields.Boolean()
    decimal = fields.String(validate=_DECIMAL)
    missing_values = _MissingValues()
    columns = fields.Dict(fields.String(), fields.Nested(NotationSchema))

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Reading:
        return Reading(**data)


class ColumnReportSchema(Schema):
    name = fields.String(required=True)
    type = fields.String(required=True, allow_none=True, validate=validate.OneOf(get_args(Kind)))
    role = fields.String(required=True, validate=validate.OneOf(get_args(Role)))
    read_as = fields.String()
    missing = fields.Integer(strict=True, allow_none=True)
    reason = fields.String(allow_none=True, metadata={"description": "Why it was left out."})
    examples = fields.List(fields.String(), metadata={"description": "In a preview only."})

    @post_dump
    def drop_empty_examples(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {key: value for key, value in data.items() if key != "examples" or value}

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> ColumnReport:
        return ColumnReport(examples=tuple(data.pop("examples", ())), **data)

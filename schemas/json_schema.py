"""A marshmallow schema as a JSON Schema that stands alone."""

from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema


def json_schema(schema: Schema) -> dict[str, Any]:
    # With no name to refer to, each nested schema is written out in its place.
    plugin = MarshmallowPlugin(schema_name_resolver=lambda _: None)  # type: ignore[arg-type,return-value]
    APISpec("", "", "3.1.0", [plugin])
    assert plugin.converter is not None
    return dict(plugin.converter.schema2jsonschema(schema))  # type: ignore[no-untyped-call]

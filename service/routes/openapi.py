"""The OpenAPI description, and helpers with which views add to it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from flask import Flask, request
from flask_smorest import Api, Blueprint
from marshmallow import Schema

from core.problems import InputError
from schemas.json_schema import json_schema
from schemas.requests import TABLES
from schemas.responses import ProblemSchema, SummarySchema
from service.replies import ARROW, CSV
from service.routes.intake import query_options
from service.version import __version__

View = TypeVar("View", bound=Callable[..., Any])

JSON = "application/json"
FILE = {"type": "string", "format": "binary"}
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "A retry with the same key gets the first request's version.",
    "schema": {"type": "string"},
}


class _Api(Api):  # type: ignore[misc]
    ERROR_SCHEMA = ProblemSchema

    def _register_responses(self) -> None:
        """The library would describe its errors as plain JSON."""
        super()._register_responses()
        for response in self.spec.components.responses_lazy.values():
            if "content" in response:
                response["content"] = {"application/problem+json": response["content"][JSON]}


def make_api(app: Flask) -> Api:
    app.config["OPENAPI_URL_PREFIX"] = "/"
    api = _Api(
        app,
        spec_kwargs={
            "title": "treeserve",
            "version": __version__,
            "openapi_version": "3.1.0",
            "info": {
                "description": "Post a table, get back a pruned, versioned decision tree. "
                "Options go in the JSON body, in a form beside the file, or in the query."
            },
            "security": [{"bearer": []}, {}],
        },
    )
    api.spec.components.security_scheme("bearer", {"type": "http", "scheme": "bearer"})
    return api


def documented(*parts: dict[str, Any]) -> Callable[[View], View]:
    """Describe a view by several parts of an OpenAPI operation, and refuse what they leave out."""
    operation: dict[str, Any] = {"parameters": [], "responses": {"default": "DEFAULT_ERROR"}}
    for part in parts:
        for key, value in part.items():
            if key == "parameters":
                operation[key] += value
            else:
                operation[key] = operation.get(key, {}) | value
    describe = Blueprint.doc(**operation)
    if any(parameter["in"] == "query" for parameter in operation["parameters"]):
        return cast(Callable[[View], View], describe)
    return lambda view: describe(_without_options(view))


def _without_options(view: Callable[..., Any]) -> Callable[..., Any]:
    """If it were ignored, `DELETE /models/m?version=1` would delete every version."""

    @wraps(view)
    def checked(**path: str) -> Any:
        if path:  # Monitors add parameters of their own to the fixed addresses.
            for name in query_options(request.environ):
                way_out = "Leave it out: the address alone says what is meant."
                raise InputError(f"`{name[:100]}` is not an option here. {way_out}", name[:100])
        if request.method == "DELETE" and request.stream.read(1):
            raise InputError("A DELETE takes no body. Its address alone says what to delete.")
        return view(**path)

    return checked


def takes_table(schema: type[Schema], example: dict[str, Any]) -> dict[str, Any]:
    """The three ways to send the schema's options and tables."""
    names = list(schema().fields)
    tables = {name: FILE for name in TABLES if name in names}
    form = json_schema(schema(exclude=[*tables]))
    form["properties"] = tables | form["properties"]
    raw = {kind: {"schema": FILE} for kind in (CSV, ARROW, "application/octet-stream")}
    return {
        "parameters": query_parameters(schema(exclude=[*tables], partial=True)),
        "requestBody": {
            "description": "JSON or a form with the options, or only the table, as any file.",
            "content": {
                JSON: {"schema": schema, "example": example},
                "multipart/form-data": {"schema": form},
                **raw,
            },
        },
    }


def query_parameters(schema: Schema) -> list[dict[str, Any]]:
    described = json_schema(schema)
    parameters = []
    for name, shape in described["properties"].items():
        parameter = {"in": "query", "name": name, "description": shape.pop("description", "")}
        if name in described.get("required", ()):
            parameter["required"] = True
        if "object" in shape.get("type", ()):
            parameters.append(parameter | {"content": {JSON: {"schema": shape}}})
        else:
            parameters.append(parameter | {"schema": shape})
    return parameters


def replies(status: int | str, description: str, content: dict[str, Any]) -> dict[str, Any]:
    """`content` maps a media type to its schema."""
    shapes = {kind: {"schema": schema} for kind, schema in content.items()}
    return {"responses": {str(status): {"description": description, "content": shapes}}}


MAKES_VERSION = {
    "parameters": [IDEMPOTENCY_KEY],
    **replies(201, "The new version, whose address is in `Location`.", {JSON: SummarySchema}),
}

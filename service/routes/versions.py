from flask import Response, jsonify, request
from flask_smorest import Blueprint

from schemas import base
from schemas.document.head import DocumentSchema
from schemas.json_schema import json_schema
from schemas.requests import ExportRequestSchema, NotesSchema, PruneRequestSchema
from service.context import current, served
from service.exports import export
from service.operations import versions
from service.readers import parse_json
from service.routes.intake import query_options, read_body, receive
from service.routes.openapi import (
    FILE,
    JSON,
    MAKES_VERSION,
    documented,
    query_parameters,
    replies,
    takes_table,
)
from service.routes.publishing import publish

bp = Blueprint("versions", __name__, description="Pruning, importing and exporting versions.")

_PRUNE, _NOTES, _EXPORT = PruneRequestSchema(), NotesSchema(), ExportRequestSchema()
_EXPORTED = ("text/plain", "application/sql", "text/vnd.graphviz", "application/octet-stream")


@bp.post("/models/<name>/versions/<version>/prune")
@documented(takes_table(PruneRequestSchema, {"max_leaves": 2}), MAKES_VERSION)
def prune(name: str, version: str) -> Response:
    """Prune a version further, without its training data, as a new version"""
    limits = current().settings
    given = receive(request.environ, limits, "validation")
    loaded = base.load(_PRUNE, given)
    return publish(name, lambda: versions.prune(served(name, version), loaded, limits), given)


@bp.post("/models/<name>/versions")
@documented(
    {
        "parameters": query_parameters(_NOTES),
        "requestBody": {"required": True, "content": {JSON: {"schema": DocumentSchema}}},
    },
    MAKES_VERSION,
)
def import_document(name: str) -> Response:
    """Import a model document as a new version"""
    limits = current().settings
    notes = base.load(_NOTES, query_options(request.environ))
    body = read_body(request.environ, limits)
    asked = notes | {"document": body}
    return publish(name, lambda: versions.import_document(parse_json(body, limits), notes), asked)


@bp.get("/models/<name>/versions/<version>/export")
@documented(
    {"parameters": query_parameters(_EXPORT)},
    replies(200, "The tree in the format asked for.", dict.fromkeys(_EXPORTED, FILE)),
)
def export_version(name: str, version: str) -> Response:
    """Write a version as rules, SQL, Graphviz DOT or ONNX"""
    options = base.load(_EXPORT, query_options(request.environ))
    stored = served(name, version)
    content, media_type, suffix = export(stored.model.model, **options)
    disposition = f'attachment; filename="{stored.name}-{stored.version}{suffix}"'
    return Response(content, content_type=media_type, headers={"Content-Disposition": disposition})


@bp.get("/schemas/model-v1.json")
@documented(replies(200, "A JSON Schema.", {JSON: {"type": "object"}}))
def document_schema() -> Response:
    """The JSON Schema of the model document"""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return jsonify(dialect | {"title": "treeserve model"} | json_schema(DocumentSchema()))

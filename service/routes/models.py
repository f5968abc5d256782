from functools import partial
from typing import Any

from flask import Response
from flask_smorest import Blueprint

from schemas.document.head import DocumentSchema
from schemas.registry import ModelListSchema, NamedPageSchema, NumberedPageSchema, VersionListSchema
from schemas.responses import SummarySchema
from service.context import current
from service.routes.openapi import JSON, documented, query_parameters, replies
from service.routes.paging import page

bp = Blueprint("models", __name__, description="Reading and deleting models and their versions.")

DELETED = {"responses": {"204": {"description": "Deleted."}}}
_NAMED, _NUMBERED = NamedPageSchema(), NumberedPageSchema()


def deleted() -> Response:
    response = Response(status=204)
    del response.headers["Content-Type"]
    return response


@bp.get("/models")
@documented(
    {"parameters": query_parameters(_NAMED)},
    replies(200, "One page of models.", {JSON: ModelListSchema}),
)
def list_models() -> dict[str, Any]:
    """List the models"""
    models, following = page(_NAMED, current().store.models, "model")
    return {"models": models, "next": following}


@bp.get("/models/<name>")
@documented(
    {"parameters": query_parameters(_NUMBERED)},
    replies(200, "One page of versions.", {JSON: VersionListSchema}),
)
def list_versions(name: str) -> dict[str, Any]:
    """List a model's versions and aliases"""
    store = current().store
    versions, following = page(_NUMBERED, partial(store.versions, name), "version")
    return {"model": name, "versions": versions, "aliases": store.aliases(name), "next": following}


@bp.delete("/models/<name>")
@documented(DELETED)
def delete_model(name: str) -> Response:
    """Delete all versions of a model that has no alias"""
    current().store.delete_model(name)
    return deleted()


@bp.get("/models/<name>/versions/<version>")
@documented(replies(200, "The version.", {JSON: SummarySchema}))
def summary(name: str, version: str) -> dict[str, Any]:
    """A version's summary, by its number, an alias or `latest`"""
    return current().store.summary(name, version)


@bp.delete("/models/<name>/versions/<version>")
@documented(DELETED)
def delete_version(name: str, version: str) -> Response:
    """Delete a version that no alias points at"""
    current().store.delete_version(name, version)
    return deleted()


@bp.get("/models/<name>/versions/<version>/document")
@documented(replies(200, "The document, byte for byte as stored.", {JSON: DocumentSchema}))
def document(name: str, version: str) -> Response:
    """A version's whole tree, as JSON"""
    return Response(current().store.document(name, version), content_type=JSON)

from functools import partial
from typing import Any

from flask import Response, request
from flask_smorest import Blueprint

from schemas import base
from schemas.registry import AliasHistorySchema, AliasRequestSchema, AliasSchema, NumberedPageSchema
from service.context import current
from service.routes.intake import receive
from service.routes.models import DELETED, deleted
from service.routes.openapi import JSON, documented, query_parameters, replies
from service.routes.paging import page

bp = Blueprint("aliases", __name__, description="Names such as `production`, and their moves.")

_REQUEST, _PAGE = AliasRequestSchema(), NumberedPageSchema()


@bp.put("/models/<name>/aliases/<alias>")
@documented(
    {"parameters": query_parameters(AliasRequestSchema(partial=True))},
    {"requestBody": {"required": True, "content": {JSON: {"schema": AliasRequestSchema}}}},
    replies(200, "The alias.", {JSON: AliasSchema}),
)
def set_alias(name: str, alias: str) -> dict[str, Any]:
    """Point an alias at a version: promote it, or roll back"""
    context = current()
    wanted = base.load(_REQUEST, receive(request.environ, context.settings, "body"))
    expected = wanted.get("expected_version", ...)
    return context.store.set_alias(name, alias, wanted["version"], expected)


@bp.get("/models/<name>/aliases/<alias>")
@documented(replies(200, "The alias.", {JSON: AliasSchema}))
def read_alias(name: str, alias: str) -> dict[str, Any]:
    """Where an alias points"""
    return {"model": name, "alias": alias, "version": current().store.alias(name, alias)}


@bp.delete("/models/<name>/aliases/<alias>")
@documented(DELETED)
def delete_alias(name: str, alias: str) -> Response:
    """Delete an alias; its history stays"""
    current().store.delete_alias(name, alias)
    return deleted()


@bp.get("/models/<name>/aliases/<alias>/history")
@documented(
    {"parameters": query_parameters(_PAGE)},
    replies(200, "One page of moves.", {JSON: AliasHistorySchema}),
)
def history(name: str, alias: str) -> dict[str, Any]:
    """Every move of an alias"""
    moves, following = page(_PAGE, partial(current().store.alias_history, name, alias), "move")
    return {"model": name, "alias": alias, "history": moves, "next": following}

from typing import Any

from flask import request
from flask_smorest import Blueprint

from schemas import base
from schemas.requests import CompareRequestSchema, EvaluateRequestSchema
from schemas.responses import ComparisonSchema, EvaluationSchema
from service.context import current, served
from service.operations import evaluation
from service.routes.intake import receive
from service.routes.openapi import JSON, documented, replies, takes_table

bp = Blueprint("evaluation", __name__, description="How good stored versions are.")

_EVALUATE, _COMPARE = EvaluateRequestSchema(), CompareRequestSchema()
_ROWS = {"columns": ["area", "price"], "rows": [[45, 160], [80, 300], [110, 400]]}


@bp.post("/evaluate")
@documented(
    takes_table(EvaluateRequestSchema, {"model": "homes", "data": _ROWS}),
    replies(200, "The figures.", {JSON: EvaluationSchema}),
)
def evaluate() -> dict[str, Any]:
    """Score a version on rows whose answers are known"""
    limits = current().settings
    loaded = base.load(_EVALUATE, receive(request.environ, limits))
    return evaluation.evaluate(served(loaded["model"], loaded.get("version")), loaded, limits)


@bp.post("/compare")
@documented(
    takes_table(CompareRequestSchema, {"models": ["homes@1", "homes@latest"], "data": _ROWS}),
    replies(200, "The versions, best first.", {JSON: ComparisonSchema}),
)
def compare() -> dict[str, Any]:
    """Rank several versions on one table, and say which differences are more than noise"""
    context = current()
    loaded = base.load(_COMPARE, receive(request.environ, context.settings))
    rivals = [context.models.get(name, version) for name, version in loaded["models"]]
    return evaluation.compare(rivals, loaded, context.settings)

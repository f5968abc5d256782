from typing import Any

from flask import Response, request
from flask_smorest import Blueprint

from schemas import base
from schemas.registry import JobSchema
from schemas.requests import InspectRequestSchema, TrainRequestSchema
from schemas.responses import InspectionSchema
from service.context import current
from service.operations import training
from service.routes.intake import receive
from service.routes.openapi import JSON, MAKES_VERSION, documented, replies, takes_table
from service.routes.publishing import train_and_publish

bp = Blueprint("training", __name__, description="From a table to a stored version.")

_INSPECT = InspectRequestSchema()
_ROWS = {"columns": ["area", "price"], "rows": [[40, 150], [55, 190], [90, 340], [120, 410]]}
_PREFER = {
    "in": "header",
    "name": "Prefer",
    "description": "`respond-async` trains as a job, and answers at once.",
    "schema": {"type": "string"},
}


@bp.post("/train")
@documented(
    takes_table(TrainRequestSchema, {"model": "homes", "target": "price", "data": _ROWS}),
    MAKES_VERSION,
    {"parameters": [_PREFER]},
    replies(202, "The job, whose address is in `Location`.", {JSON: JobSchema}),
)
def train() -> Response:
    """Train a tree, and store it as the model's next version"""
    return train_and_publish(training.submission_of(receive(request.environ, current().settings)))


@bp.post("/inspect")
@documented(
    takes_table(InspectRequestSchema, {"data": _ROWS}),
    replies(200, "The columns.", {JSON: InspectionSchema}),
)
def inspect() -> dict[str, Any]:
    """Say how a table's columns would be read, without training"""
    limits = current().settings
    given = receive(request.environ, limits, needs_model=False)
    return training.inspect(base.load(_INSPECT, given), limits)

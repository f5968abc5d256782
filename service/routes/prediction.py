from functools import lru_cache
from typing import Any

import jiter
from flask import Response, request
from flask_smorest import Blueprint
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header

from schemas import base
from schemas.requests import PredictRequestSchema
from schemas.responses import RowPredictionSchema, TablePredictionSchema
from service.context import current, served
from service.metrics import count_predictions
from service.operations import prediction
from service.operations.prediction import Question, question_of
from service.replies import ARROW, CSV, arrow_bytes, csv_bytes
from service.routes.intake import receive
from service.routes.openapi import FILE, JSON, documented, replies, takes_table

bp = Blueprint("prediction", __name__, description="Answers from a stored version.")

_REQUEST = PredictRequestSchema()
_WRITERS = {CSV: csv_bytes, ARROW: arrow_bytes}
_LONGEST_REMEMBERED = 1000


@bp.post("/predict")
@documented(
    takes_table(PredictRequestSchema, {"model": "homes", "row": {"area": 70}}),
    replies(
        200,
        "JSON, or the table that `Accept` asks for, with the headers `Treeserve-Model`, "
        "`Treeserve-Version` and `Treeserve-Warnings`.",
        {JSON: {"anyOf": [RowPredictionSchema, TablePredictionSchema]}, CSV: FILE, ARROW: FILE},
    ),
)
def predict() -> Response:
    """Predict one row, or every row of a table"""
    environ, limits = request.environ, current().settings
    question, row, data = _take_apart(receive(environ, limits))
    version = served(question.model, question.version)
    answer = prediction.predict(version, question, row, data, limits)
    kind, warnings = _reply_type(environ.get("HTTP_ACCEPT", "")), answer.encoded.warnings
    if kind == JSON:
        response = Response(jiter.to_json(answer.as_json()), content_type=JSON)
    else:
        headers = {
            "Treeserve-Model": version.name,
            "Treeserve-Version": str(version.version),
            "Treeserve-Warnings": ", ".join(dict.fromkeys(notice.code for notice in warnings)),
        }
        response = Response(_WRITERS[kind](answer.as_table()), headers=headers, mimetype=kind)
    count_predictions(version.name, len(answer.predictions.nodes), warnings)
    return response


def _take_apart(given: dict[str, Any]) -> tuple[Question, Any, Any]:
    """The question, the row and the table.

    Checking options takes longer than predicting a row, and a client sends the same ones each time.
    """
    if type(given.get("row")) is dict and "data" not in given:
        row = given.pop("row")
        if len(options := jiter.to_json(given)) <= _LONGEST_REMEMBERED:
            return _remembered_question(options), row, None
        given["row"] = row
    loaded = base.load(_REQUEST, given)
    return question_of(loaded), loaded.get("row"), loaded.get("data")


@lru_cache(maxsize=1024)
def _remembered_question(options: bytes) -> Question:
    return question_of(base.load(_REQUEST, jiter.from_json(options)))


@lru_cache(maxsize=64)
def _reply_type(accept: str) -> str:
    return parse_accept_header(accept, MIMEAccept).best_match([JSON, *_WRITERS], JSON)

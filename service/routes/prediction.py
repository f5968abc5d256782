from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import jiter
from flask import Response, request
from flask_smorest import Blueprint
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header
from werkzeug.utils import get_content_type

from schemas import base
from schemas.requests import PredictRequestSchema
from schemas.responses import RowPredictionSchema, TablePredictionSchema
from service.context import Context, current
from service.metrics import count_predictions
from service.middleware import MODEL, ROUTE, error_response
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
    body, headers = _respond(current(), request.environ)
    return Response(body, headers=headers)


def with_shortcut(flask_app: WSGIApplication, context: Context) -> WSGIApplication:
    """Answer /predict ahead of Flask, whose request and response objects take longer than that."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] != "/predict" or environ["REQUEST_METHOD"] != "POST":
            return flask_app(environ, start_response)
        environ[ROUTE] = "/predict"
        try:
            body, headers = _respond(context, environ)
        except Exception as error:
            return error_response(error, environ)(environ, start_response)
        start_response("200 OK", headers)
        return [body]

    return application


def _respond(context: Context, environ: WSGIEnvironment) -> tuple[bytes, list[tuple[str, str]]]:
    question, row, data = _take_apart(receive(environ, context.settings))
    served = context.models.get(question.model, question.version)
    environ[MODEL] = served.name
    answer = prediction.predict(served, question, row, data, context.settings)
    kind, warnings = _reply_type(environ.get("HTTP_ACCEPT", "")), answer.encoded.warnings
    if kind == JSON:
        body, headers = jiter.to_json(answer.as_json()), [("Content-Type", JSON)]
    else:
        body = _WRITERS[kind](answer.as_table())
        headers = [
            ("Content-Type", get_content_type(kind, "utf-8")),
            ("Treeserve-Model", served.name),
            ("Treeserve-Version", str(served.version)),
            ("Treeserve-Warnings", ", ".join(dict.fromkeys(notice.code for notice in warnings))),
        ]
    count_predictions(served.name, len(answer.predictions.nodes), warnings)
    return body, [*headers, ("Content-Length", str(len(body)))]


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

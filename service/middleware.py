"""What happens around every request: access, its id, metrics, the log, and the shape of errors."""

import json
import logging
import random
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response
from werkzeug.exceptions import MethodNotAllowed

from service.auth import PROBES, Gate, is_for_predictors
from service.errors import ServiceError, UnavailableError, describe
from service.logs import RequestLog
from service.metrics import count_request

MODEL = "treeserve.model"
"""The key in the WSGI environment under which a view names the model that it used."""
ROUTE = "treeserve.route"
"""Likewise for the route, where a request is answered without Flask's routing."""
REQUEST_ID = "treeserve.request_id"
RETRY_SECONDS = 2

_is_request_id = re.compile(r"[\w.:-]{1,128}", re.ASCII).fullmatch

log = logging.getLogger(__name__)


class Middleware:
    def __init__(self, app: WSGIApplication, gate: Gate, request_log: RequestLog | None) -> None:
        self._app, self._check, self._log = app, gate.check, request_log

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if request_id is None or not _is_request_id(request_id):
            request_id = f"{random.getrandbits(64):016x}"
        environ[REQUEST_ID] = request_id

        def respond(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            seconds, code = time.perf_counter() - started, status[:3]
            method, model = environ["REQUEST_METHOD"], environ.get(MODEL, "")
            # Only what matched a route becomes a label, or callers could invent series at will.
            route = environ.get(ROUTE) or _matched_route(environ)
            count_request(route, method if route else "", code, model, seconds)
            path = environ["PATH_INFO"]
            if self._log is not None and (path not in PROBES or code != "200"):
                self._log.add((time.time(), request_id, method, path, code, model, seconds))
            headers.append(("X-Request-Id", request_id))
            return start_response(status, headers, *rest)

        try:
            self._check(environ)
        except ServiceError as error:
            return error_response(error, environ)(environ, respond)
        return self._app(environ, respond)


def _matched_route(environ: WSGIEnvironment) -> str:
    rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
    return rule.rule if rule else ""


def error_response(error: Exception, environ: WSGIEnvironment) -> Response:
    problem = describe(error)
    status, path = problem["status"], environ["PATH_INFO"]
    context = {"request_id": environ.get(REQUEST_ID)}
    if status == 500:
        log.error("The request failed.", exc_info=error, extra=context)
    elif status == 503:
        log.warning(problem["detail"], extra=context)
    if isinstance(error, UnavailableError) and (path in PROBES or is_for_predictors(path)):
        # The cause can name the database's host and user, which are not for these callers.
        problem["detail"] = "The store is unavailable. Try again shortly."
    if path == "/v2" or path.startswith("/v2/"):
        body, media_type = {"error": problem["detail"]}, "application/json"
    else:
        body, media_type = problem, "application/problem+json"
    response = Response(json.dumps(body) + "\n", status, mimetype=media_type)
    if status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    elif status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response

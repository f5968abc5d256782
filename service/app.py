"""The application factory."""

from typing import Any

import jiter
from flask import Flask, Response, request
from flask.json.provider import JSONProvider
from werkzeug.exceptions import HTTPException

from service import routes
from service.auth import Gate
from service.context import Context
from service.middleware import Middleware, error_response


class _Json(JSONProvider):
    def dumps(self, obj: Any, **options: Any) -> str:
        return jiter.to_json(obj, indent=options.get("indent"), allow_inf_nan=False).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return jiter.from_json(s.encode() if isinstance(s, str) else s)

    def response(self, *args: Any, **fields: Any) -> Response:
        body = jiter.to_json(self._prepare_response_obj(args, fields), allow_inf_nan=False)
        return Response(body + b"\n", content_type="application/json")


def create_app(context: Context) -> Flask:
    app = Flask("treeserve", static_folder=None)
    app.json = _Json(app)
    app.url_map.merge_slashes = False
    app.extensions["treeserve"] = context
    routes.register(app)
    for kind in (Exception, HTTPException):
        app.register_error_handler(kind, lambda error: error_response(error, request.environ))
    app.wsgi_app = Middleware(  # type: ignore[method-assign]
        app.wsgi_app, Gate(context.settings), context.request_log
    )
    return app

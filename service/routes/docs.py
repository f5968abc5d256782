"""Swagger UI, served from the installed package so that it needs no internet."""

from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response

bp = Blueprint(
    "docs",
    __name__,
    static_folder=Path(flask_swagger_ui.__file__).parent / "dist",
    static_url_path="/docs",
)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>treeserve API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>
"""
_START = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null});'
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"


@bp.get("/docs")
def page() -> Response:
    return Response(_PAGE, headers={"Content-Security-Policy": _POLICY})


@bp.get("/docs/start.js")
def start() -> Response:
    return Response(_START, mimetype="text/javascript")

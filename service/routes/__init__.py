"""A blueprint for each resource. A view takes the request apart, calls an operation and replies."""

import importlib
import pkgutil

import flask_smorest
from flask import Flask

from service.routes.openapi import make_api
from service.routes.prediction import with_shortcut


def register(app: Flask) -> None:
    """Add the `bp` of every module here, and describe those that are part of the API."""
    api = make_api(app)
    for found in pkgutil.iter_modules(__path__):
        blueprint = getattr(importlib.import_module(f"{__name__}.{found.name}"), "bp", None)
        if isinstance(blueprint, flask_smorest.Blueprint):
            api.register_blueprint(blueprint)
        elif blueprint is not None:
            app.register_blueprint(blueprint)
    app.wsgi_app = with_shortcut(app.wsgi_app, app.extensions["treeserve"])  # type: ignore[method-assign,assignment]

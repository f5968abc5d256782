"""Listings come in pages that start after a key, so a page shifts under no write."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from flask import request
from marshmallow import Schema

from schemas import base
from service.routes.intake import query_options

Items = list[dict[str, Any]]


def page(schema: Schema, fetch: Callable[[Any, int], Items], key: str) -> tuple[Items, str | None]:
    """The items that the query asks for, and the address of the next page."""
    query = base.load(schema, query_options(request.environ))
    limit = query["limit"]
    items = fetch(query["after"], limit + 1)
    if len(items) <= limit:
        return items, None
    following = urlencode({"after": items[limit - 1][key], "limit": limit})
    return items[:limit], f"{request.script_root}{request.path}?{following}"

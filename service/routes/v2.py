from typing import Any

import jiter
from flask import Response, request
from flask_smorest import Blueprint

from schemas import base
from schemas.inference import (
    InferenceErrorSchema,
    InferenceRequestSchema,
    InferenceResponseSchema,
    ModelMetadataSchema,
    ModelReadySchema,
    ServerMetadataSchema,
)
from service.context import current, served
from service.metrics import count_predictions
from service.operations import inference
from service.readers import UnreadableError, parse_json
from service.routes.intake import read_body
from service.routes.openapi import FILE, JSON, documented, replies
from service.version import __version__

bp = Blueprint("v2", __name__, description="The Open Inference Protocol (KServe V2).")

_REQUEST = InferenceRequestSchema()
_JSON_LENGTH = "Inference-Header-Content-Length"
_BINARY = "application/octet-stream"
_FAILS = replies("default", "An error.", {JSON: InferenceErrorSchema})


@bp.get("/v2")
@bp.get("/v2/")
@documented(replies(200, "The server.", {JSON: ServerMetadataSchema}), _FAILS)
def server_metadata() -> dict[str, Any]:
    """The server's name, version and extensions"""
    return {"name": "treeserve", "version": __version__, "extensions": ["binary_tensor_data"]}


@bp.get("/v2/models/<name>")
@bp.get("/v2/models/<name>/versions/<version>")
@documented(replies(200, "The model.", {JSON: ModelMetadataSchema}), _FAILS)
def model_metadata(name: str, version: str | None = None) -> dict[str, Any]:
    """A model's inputs and outputs"""
    model = served(name, version).model.model
    return {
        "name": name,
        "versions": [str(found["version"]) for found in current().store.versions(name)],
        "platform": "treeserve_tree",
        "inputs": inference.describe_inputs(model),
        "outputs": inference.describe_outputs(model),
    }


@bp.get("/v2/models/<name>/ready")
@bp.get("/v2/models/<name>/versions/<version>/ready")
@documented(replies(200, "It is ready.", {JSON: ModelReadySchema}), _FAILS)
def model_ready(name: str, version: str | None = None) -> dict[str, Any]:
    """Load a model, and say that it can answer"""
    return {"name": served(name, version).name, "ready": True}


@bp.post("/v2/models/<name>/infer")
@bp.post("/v2/models/<name>/versions/<version>/infer")
@documented(
    {"requestBody": {"required": True, "content": {JSON: {"schema": InferenceRequestSchema}}}},
    replies(200, "The outputs.", {JSON: InferenceResponseSchema, _BINARY: FILE}),
    _FAILS,
)
def infer(name: str, version: str | None = None) -> Response:
    """Predict from tensors, in JSON or binary"""
    limits = current().settings
    body = read_body(request.environ, limits)
    split = request.headers.get(_JSON_LENGTH, str(len(body)))
    if not (split.isdecimal() and len(split) < 20 and int(split) <= len(body)):
        raise UnreadableError(f"{_JSON_LENGTH} must be the size in bytes of the body's JSON.")
    loaded = base.load(_REQUEST, parse_json(body[: int(split)], limits))
    answer = inference.infer(served(name, version), loaded, memoryview(body)[int(split) :], limits)
    described, binary = inference.reply(answer, loaded)
    count_predictions(name, len(answer.predictions.nodes), answer.encoded.warnings)
    head = jiter.to_json(described)
    if not binary:
        return Response(head, content_type=JSON)
    headers = {_JSON_LENGTH: str(len(head))}
    return Response(b"".join([head, *binary]), headers=headers, content_type=_BINARY)

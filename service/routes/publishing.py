"""What all requests that make a version share: safe retries, and the reply."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import jiter
from flask import Response, jsonify, request

from core.problems import InputError
from service.context import current
from service.jobs.submission import Submission
from service.middleware import MODEL
from service.store import Draft, Retry

_is_key = re.compile(r"[ -~]{1,255}").fullmatch
_prefers_async = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE).search


def train_and_publish(submission: Submission) -> Response:
    """Train while the caller waits or, if they prefer, as a job."""
    context, asked = current(), submission.options | submission.parts
    if not _prefers_async(request.headers.get("Prefer", "")):
        context.store.check()  # Better to refuse now than after the work is done.
        return publish(submission.model, lambda: context.trainer.run_now(submission), asked)
    job = context.jobs.status(context.jobs.submit(submission, _retry(asked)))
    context.runner.wake()
    return _located(job, 202, f"/jobs/{job['id']}", {"Preference-Applied": "respond-async"})


def publish(name: str, make: Callable[[], Draft], asked: dict[str, Any]) -> Response:
    """Store what `make` returns. `asked`, the options and tables, tells a retry from a misuse."""
    store, retry = current().store, _retry(asked)
    summary = store.replay(name, retry) or store.publish(name, make(), retry)
    request.environ[MODEL] = name
    return _located(summary, 201, f"/models/{name}/versions/{summary['version']}", {})


def _retry(asked: dict[str, Any]) -> Retry | None:
    if (key := request.headers.get("Idempotency-Key")) is None:
        return None
    if not _is_key(key):
        raise InputError(
            "An Idempotency-Key is 1 to 255 ASCII characters, such as a UUID.", "Idempotency-Key"
        )
    text = jiter.to_json([request.path, sorted(asked.items())], fallback=_digest)
    return Retry(key, _digest(text))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _located(body: dict[str, Any], status: int, path: str, headers: dict[str, str]) -> Response:
    response = jsonify(body)
    response.status_code = status
    response.headers.update(headers, Location=request.script_root + path)
    return response

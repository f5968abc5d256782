"""What can go wrong, and how each failure is told to the caller."""

import errno
from http import HTTPStatus
from typing import Any

from werkzeug.exceptions import HTTPException

from core.problems import InputError


class ServiceError(Exception):
    """A request that cannot be met. The message names the cause and the way out."""

    status: int


class UnauthorizedError(ServiceError):
    status = 401


class ForbiddenError(ServiceError):
    status = 403


class NotFoundError(ServiceError):
    status = 404


class ConflictError(ServiceError):
    status = 409


class BusyError(ServiceError):
    status = 429


class UnavailableError(ServiceError):
    status = 503


def describe(error: BaseException) -> dict[str, Any]:
    """Any failure as RFC 9457 problem details. An unforeseen one gives nothing away."""
    match error:
        case ServiceError():
            return problem(error.status, str(error))
        case InputError():
            errors = {error.field: [str(error)]} if error.field else None
            status = getattr(error, "status", 422)
            return problem(status, str(error), getattr(error, "errors", errors))
        case HTTPException(code=int(status), description=str(detail)):
            return problem(status, detail)
        case MemoryError():
            return problem(503, "The server ran out of memory. Send less data, or give it more.")
        case OSError(errno=errno.ENOSPC):
            return problem(503, "The server's disk is full. Free some space and try again.")
    return problem(500, "The server failed. Its log has the cause, under this request's id.")


def problem(status: int, detail: str, errors: Any = None) -> dict[str, Any]:
    details = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return details | {"errors": errors} if errors else details

from typing import Any

from flask_smorest import Blueprint

from schemas.registry import JobSchema
from service.context import current
from service.routes.openapi import JSON, documented, replies

bp = Blueprint("jobs", __name__, description="Trainings sent with `Prefer: respond-async`.")


@bp.get("/jobs/<job_id>")
@documented(replies(200, "The job.", {JSON: JobSchema}))
def read_job(job_id: str) -> dict[str, Any]:
    """A job's state and progress, and then its result or error"""
    return current().jobs.status(job_id)


@bp.delete("/jobs/<job_id>")
@documented(replies(200, "The job, which will publish nothing.", {JSON: JobSchema}))
def cancel_job(job_id: str) -> dict[str, Any]:
    """Cancel a job that has not finished"""
    return current().jobs.cancel(job_id)

from contextlib import suppress

from flask import Response
from flask_smorest import Blueprint
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from schemas.registry import HealthSchema
from service import metrics
from service.context import current
from service.errors import UnavailableError
from service.routes.openapi import JSON, documented, replies

bp = Blueprint("health", __name__, description="For probes and monitoring.")


@bp.get("/health/live")
@documented(replies(200, "The process answers.", {JSON: HealthSchema}))
def live() -> dict[str, str]:
    """Whether the server is running"""
    return {"status": "live"}


@bp.get("/health/ready")
@documented(replies(200, "The store answers.", {JSON: HealthSchema}))
def ready() -> dict[str, str]:
    """Whether the server can do its work; it listens only once its kernels are warm"""
    current().store.check()
    return {"status": "ready"}


@bp.get("/v2/health/live")
@documented(replies(200, "The process answers.", {JSON: {"type": "object"}}))
def v2_live() -> dict[str, bool]:
    """Liveness, in the Open Inference Protocol"""
    return {"live": True}


@bp.get("/v2/health/ready")
@documented(replies(200, "The store answers.", {JSON: {"type": "object"}}))
def v2_ready() -> dict[str, bool]:
    """Readiness, in the Open Inference Protocol"""
    ready()
    return {"ready": True}


@bp.get("/metrics")
@documented(replies(200, "Prometheus text.", {"text/plain": {"type": "string"}}))
def scrape() -> Response:
    """Counts of requests, predictions, warnings and trainings"""
    context = current()
    running, waiting = context.line.split()
    trainings = {"running": len(running), "waiting": len(waiting)}
    gauges = [metrics.by_state("treeserve_trainings", "Trainings on this server.", trainings)]
    with suppress(UnavailableError):
        gauges.append(
            metrics.by_state("treeserve_jobs", "Jobs in the store.", context.jobs.counts())
        )
    return Response(metrics.exposition(gauges), content_type=CONTENT_TYPE_PLAIN_0_0_4)

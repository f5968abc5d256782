"""Prometheus metrics. Under gunicorn every worker counts in files that a scrape adds up."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from core.problems import Notice

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300)

# `labels` costs more than counting does, so its answers are kept.
_keep = lru_cache(4096)
_requests = _keep(
    Counter(
        "treeserve_requests", "Requests answered.", ("route", "method", "status", "model")
    ).labels
)
_durations = _keep(
    Histogram(
        "treeserve_request_seconds", "Time to answer.", ("route", "method"), buckets=_BUCKETS
    ).labels
)
_rows = _keep(Counter("treeserve_predicted_rows", "Rows predicted.", ("model",)).labels)
_warnings = _keep(
    Counter(
        "treeserve_prediction_warnings",
        "Values unlike the training data, by the code of their warning.",
        ("model", "code"),
    ).labels
)


def count_request(route: str, method: str, status: str, model: str, seconds: float) -> None:
    _requests(route, method, status, model).inc()
    _durations(route, method).observe(seconds)


def count_predictions(name: str, rows: int, notices: Iterable[Notice]) -> None:
    _rows(name).inc(rows)
    for notice in notices:
        _warnings(name, notice.code).inc(notice.count or 1)


class _Now(Collector):
    def __init__(self, gauges: Iterable[Metric]) -> None:
        self._gauges = gauges

    def collect(self) -> Iterable[Metric]:
        return self._gauges


def by_state(name: str, help: str, counts: Mapping[str, int]) -> Metric:
    gauge = GaugeMetricFamily(name, help, labels=["state"])
    for state, count in counts.items():
        gauge.add_metric([state], count)
    return gauge


def exposition(gauges: Iterable[Metric]) -> bytes:
    """The counts of all workers, and gauges that the caller has just read."""
    counts = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        counts = CollectorRegistry()
        MultiProcessCollector(counts)  # type: ignore[no-untyped-call]
    return generate_latest(counts) + generate_latest(_Now(gauges))

"""The running service: predictions beside a training, and memory over time.

SOAK_SECONDS=600 gives the full soak.
"""

import http.client
import itertools
import json
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa

from benchmarks.harness import Result
from service.replies import arrow_bytes, csv_bytes
from service.store import Draft, Store
from tests.servers import Server

COLUMNS = 20
ROW = {f"x{column}": 0.5 for column in range(COLUMNS)}
CACHE_MB = 32


class Client:
    """One kept-alive connection, on which any failure is an error."""

    def __init__(self, server: Server) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", server.settings["port"])

    def send(self, method: str, path: str, body: bytes = b"", **headers: str) -> bytes:
        self._connection.request(method, path, body, headers)
        reply = self._connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {content[:300]!r}")
        return content

    def predict(self, model: str) -> None:
        self.send("POST", "/predict", json.dumps({"model": model, "row": ROW}).encode())

    def train(self, model: str, table: bytes, options: str = "", **headers: str) -> dict:
        return json.loads(
            self.send("POST", f"/train?model={model}&target=y{options}", table, **headers)
        )


def _table(rows: int) -> pa.Table:
    inputs = np.random.default_rng(rows).random((COLUMNS, rows)).round(6)
    noise = np.random.default_rng(0).normal(size=rows)
    target = 10 * np.sin(3 * inputs[0] * inputs[1]) + 5 * inputs[2] + noise
    return pa.table(dict(zip(ROW, inputs, strict=True)) | {"y": target})


@contextmanager
def _serving(**settings: object) -> Iterator[Server]:
    with TemporaryDirectory() as folder, Server(folder, **settings) as server:
        yield server


def _worker_mb(server: Server) -> float:
    return max(worker.memory_info().rss for worker in psutil.Process(server.pid).children()) / 1e6


def _add_models(server: Server, count: int) -> list[str]:
    """Copies of one tree of 64 leaves, each a model of its own."""
    Client(server).train("seed", arrow_bytes(_table(2000)), "&pruning=none&max_leaves=64")
    names = [f"model{number}" for number in range(count)]
    with Store(server.settings["store"]) as store:
        draft = Draft(store.document("seed"), store.summary("seed"))
        for name in names:
            store.publish(name, draft)
    return names


def bench_predicting_while_training() -> Iterator[Result]:
    """A request is due every 5 ms, and is timed from then, so that a stall counts in full."""
    table = _table(1_000_000)
    for way, upload in (("Arrow", arrow_bytes(table)), ("a CSV job", csv_bytes(table))):
        with _serving() as server, ThreadPoolExecutor(5) as pool:
            _add_models(server, 0)
            trained = threading.Event()

            def probe(server: Server = server, trained: threading.Event = trained) -> list[float]:
                client, delays = Client(server), []
                client.predict("seed")
                due = time.perf_counter()
                while not trained.wait(max(0, due - time.perf_counter())):
                    client.predict("seed")
                    delays.append(time.perf_counter() - due)
                    due += 0.02
                return delays

            probes = [pool.submit(probe) for _ in range(4)]
            try:
                _train_to_the_end(Client(server), upload, as_job="job" in way)
            finally:
                trained.set()
            p99 = np.percentile([delay for one in probes for delay in one.result()], 99)
        job = f"single-row p99 while 1,000,000 x 20 trains from {way}; none failed"
        yield Result(job, "the limit", 1000 * p99, 50, "ms", at_most=1)


def _train_to_the_end(client: Client, upload: bytes, as_job: bool) -> None:
    job = client.train("large", upload, **{"Prefer": "respond-async"} if as_job else {})
    while job.get("state") in ("queued", "running"):
        time.sleep(0.2)
        job = json.loads(client.send("GET", f"/jobs/{job['id']}"))
    client.predict("large")


def bench_many_models() -> Iterator[Result]:
    with _serving(workers=1, cache_bytes=CACHE_MB * 10**6) as server:
        names, client = _add_models(server, 5000), Client(server)
        client.predict("seed")
        sizes = [_worker_mb(server)]
        for _ in range(2):
            for name in names:
                client.predict(name)
            sizes.append(_worker_mb(server))
    job = "memory after serving 5,000 models in turn"
    yield Result(
        f"{job}: rise", "the cache's bound", sizes[1] - sizes[0], CACHE_MB, "MB", at_most=1.25
    )
    yield Result(f"{job} again", "the first time", sizes[2], sizes[1], "MB", at_most=1.02)


def bench_soak() -> Iterator[Result]:
    """Rows, batches, trainings, jobs, promotions, deletions and scrapes, on a full cache."""
    seconds = float(os.environ.get("SOAK_SECONDS", 30))
    table = csv_bytes(_table(500))
    with _serving(cache_bytes=4 * 10**6) as server, ThreadPoolExecutor(4) as pool:
        names, end = _add_models(server, 200), time.monotonic() + seconds

        def work(name: str) -> None:
            client = Client(server)
            for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
                for step in range(50):
                    client.predict(names[(7 * turn + step % 5) % len(names)])
                client.send("POST", "/predict?model=seed", table)
                version = client.train(name, table)["version"]
                client.send("PUT", f"/models/{name}/aliases/production?version={version}")
                client.predict(name)
                if turn:
                    client.send("DELETE", f"/models/{name}/versions/{version - 1}")
                if turn % 20 == 0:
                    client.train("queued", table, Prefer="respond-async")
                    client.send("GET", "/metrics")

        workers, sizes = [pool.submit(work, f"soak{number}") for number in range(4)], []
        while time.monotonic() < end:
            sizes.append(_worker_mb(server))
            time.sleep(0.5)
        for worker in workers:
            worker.result()
    _, early, _, late = map(np.mean, np.array_split(sizes, 4))
    job = f"a worker's memory in the last quarter of a {seconds:.0f} s soak; none failed"
    yield Result(job, "the second quarter", late, early, "MB", at_most=1.05, peak_mb=max(sizes))

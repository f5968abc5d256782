"""Training and predicting through HTTP and the command line, beside other servers."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import jiter
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

from benchmarks import http_peers
from benchmarks.harness import Result, best_time, peak_mb
from service.replies import ARROW, CSV, arrow_bytes
from tests.servers import ROOT, TREESERVE, Server

NAMES = [f"x{index}" for index in range(20)]
TRAIN = "/train?model=m&target=y&max_depth=8&pruning=none&min_samples_leaf=1"
JSON = {"Content-Type": "application/json"}
_IMPORTS = "import joblib, pandas, sklearn.tree"
_SECONDS, _ROUNDS = 1, 5


class Request(NamedTuple):
    url: str
    body: bytes
    headers: dict[str, str]

    def send(self) -> bytes:
        parts = urlsplit(self.url)
        with closing(http.client.HTTPConnection(parts.netloc, timeout=120)) as connection:
            connection.request("POST", f"{parts.path}?{parts.query}", self.body, self.headers)
            reply = connection.getresponse()
            content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{self.url}: {content[:500]!r}")
        return content

    def rate(self, connections: int, folder: Path) -> float:
        """Replies a second under wrk."""
        (folder / "body").write_bytes(self.body)
        script = ['wrk.method = "POST"', 'wrk.body = io.open("body", "rb"):read("*a")']
        script += [f'wrk.headers["{name}"] = "{value}"' for name, value in self.headers.items()]
        (folder / "post.lua").write_text("\n".join(script))
        command = ["wrk", "-t1", f"-c{connections}", f"-d{_SECONDS}s", "-spost.lua", self.url]
        output = subprocess.run(
            command, cwd=folder, check=True, capture_output=True
        ).stdout.decode()
        if "Non-2xx" in output:
            raise RuntimeError(output)
        return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def _best_rates(requests: list[Request], connections: int, folder: Path) -> list[float]:
    """Each one's best of several rounds, taken in turn so that all meet the same machine."""
    for request in requests:
        request.send()
    rounds = [[request.rate(connections, folder) for request in requests] for _ in range(_ROUNDS)]
    return np.max(rounds, axis=0).tolist()


def _numbers(rows: int, seed: int = 0) -> np.ndarray:
    """The target is last. Every column matters a little, so the tree reads many of them."""
    inputs, target = make_friedman1(rows, len(NAMES), noise=1, random_state=seed)
    return np.column_stack([inputs, target + inputs @ np.linspace(0, 8, len(NAMES))])


def _table(numbers: np.ndarray) -> pa.Table:
    return pa.table(dict(zip([*NAMES, "y"], numbers.T.copy(), strict=False)))


def _csv(numbers: np.ndarray) -> bytes:
    pyarrow.csv.write_csv(_table(numbers), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def _rows(numbers: np.ndarray) -> dict:
    return {"columns": [*NAMES, "y"][: numbers.shape[1]], "rows": numbers.tolist()}


def _tensor(numbers: np.ndarray, binary: bool = False) -> tuple[bytes, dict[str, str]]:
    tensor = {"name": "input-0", "datatype": "FP64", "shape": numbers.shape}
    if not binary:
        return jiter.to_json({"inputs": [tensor | {"data": numbers.ravel().tolist()}]}), JSON
    inputs = [tensor | {"parameters": {"binary_data_size": numbers.nbytes}}]
    head = jiter.to_json({"inputs": inputs, "parameters": {"binary_data_output": True}})
    return head + numbers.tobytes(), {"Inference-Header-Content-Length": str(len(head))}


@contextmanager
def _trained_server() -> Iterator[tuple[Server, Path]]:
    """Ours with its default settings, and a folder that has its training table for the peers."""
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), _numbers(20_000)
        np.save(folder / "table.npy", numbers)
        with Server(folder / "store", workers=http_peers.WORKERS) as server:
            Request(server.url + TRAIN, arrow_bytes(_table(numbers)), {}).send()
            yield server, folder


def _one_row(server: Server) -> tuple[np.ndarray, Request]:
    row = _numbers(1, seed=1)[:, :-1]
    body = {"model": "m", "row": dict(zip(NAMES, row[0].tolist(), strict=True))}
    return row, Request(f"{server.url}/predict", jiter.to_json(body), JSON)


def _mlserver_rate(numbers: np.ndarray, connections: int, folder: Path) -> float:
    rates = []
    for workers in (0, http_peers.WORKERS):
        with http_peers.mlserver(folder, workers) as url:
            request = Request(f"{url}/v2/models/m/infer", *_tensor(numbers))
            rates += _best_rates([request], connections, folder)
    return max(rates)


def bench_train() -> Iterator[Result]:
    numbers = _numbers(100_000)
    inputs, target = numbers[:, :-1].astype(np.float32), numbers[:, -1].copy()
    theirs = best_time(lambda: DecisionTreeRegressor(max_depth=8).fit(inputs, target))
    bodies = {
        "Arrow": (arrow_bytes(_table(numbers)), 12),
        "CSV": (_csv(numbers), 2),
        "JSON": (jiter.to_json({"data": _rows(numbers)}), 2),
    }
    for name, (body, at_least) in bodies.items():
        with tempfile.TemporaryDirectory() as store, Server(store, workers=1) as server:
            send = Request(server.url + TRAIN, body, {}).send
            Request(f"{server.url}/inspect", b"x\n1\n", {}).send()
            peak = peak_mb(send, psutil.Process(server.pid).children()[0].pid)
            job = f"POST /train, 100,000 x 20 as {name}, depth 8"
            ours = best_time(send, repeats=9)
            yield Result(job, "scikit-learn's bare fit", ours, theirs, "s", at_least, peak_mb=peak)


def bench_row() -> Iterator[Result]:
    with _trained_server() as (server, folder), ExitStack() as stack:
        row, predict = _one_row(server)
        peers = [http_peers.bare_flask(folder), http_peers.mlflow(folder)]
        peers += [http_peers.mlserver(folder, workers) for workers in (0, http_peers.WORKERS)]
        bare, mlflow, *mlservers = map(stack.enter_context, peers)
        requests = [
            predict,
            predict._replace(url=f"{bare}/empty"),
            Request(f"{mlflow}/invocations", jiter.to_json({"inputs": row.tolist()}), JSON),
            *(
                Request(f"{url}/v2/models/m/infer", *_tensor(row))
                for url in (server.url, *mlservers)
            ),
        ]
        ours, empty, by_mlflow, v2, *by_mlserver = _best_rates(requests, 16, folder)
    yield Result("one row to /predict", "an empty Flask route", ours, empty, "requests/s", 0.85)
    yield Result("one row to /predict", "MLServer", ours, max(by_mlserver), "requests/s", 3)
    yield Result("one row to /predict", "MLflow", ours, by_mlflow, "requests/s", 3)
    yield Result("one row to /v2", "MLServer", v2, max(by_mlserver), "requests/s")


def bench_batch() -> Iterator[Result]:
    numbers, job = _numbers(10_000, seed=1)[:, :-1].copy(), "10,000 x 20 batch as {}".format
    as_json = jiter.to_json({"data": _rows(numbers)})
    with _trained_server() as (server, folder):
        predict, infer = f"{server.url}/predict?model=m", f"{server.url}/v2/models/m/infer"
        requests = {
            "JSON": Request(predict, as_json, JSON),
            "CSV": Request(predict, _csv(numbers), {"Accept": CSV}),
            "Arrow": Request(predict, arrow_bytes(_table(numbers)), {"Accept": ARROW}),
            "V2 JSON": Request(infer, *_tensor(numbers)),
            "V2 binary": Request(infer, *_tensor(numbers, binary=True)),
        }
        with http_peers.bare_flask(folder) as bare:
            parses = [Request(f"{bare}/parse?{to}", as_json, JSON) for to in ("lists", "matrix")]
            to_lists, to_matrix, *rates = _best_rates([*parses, *requests.values()], 8, folder)
        for result, theirs in (("lists", to_lists), ("a matrix", to_matrix)):
            peer = f"Flask, only parsing it to {result}"
            yield Result(job("JSON"), peer, rates[0], theirs, "batches/s", 0.85)
        theirs = _mlserver_rate(numbers, 8, folder)
    for name, ours in zip(requests, rates, strict=True):
        at_least = 5 if name == "Arrow" else None
        yield Result(job(name), "MLServer, as JSON", ours, theirs, "batches/s", at_least)


def bench_command_line() -> Iterator[Result]:
    def seconds(*command: str) -> float:
        return best_time(lambda: subprocess.run(command, cwd=ROOT, check=True, capture_output=True))

    yield Result("treeserve --help", "the budget", seconds(*TREESERVE, "--help"), 0.3, at_most=1)
    with tempfile.TemporaryDirectory() as folder:
        table, saved = Path(folder, "table.csv"), Path(folder, "tree.joblib")
        table.write_bytes(_csv(_numbers(100_000)))
        read = f"t = pandas.read_csv('{table}', engine='pyarrow'); y = t.pop('y')"
        fit = "sklearn.tree.DecisionTreeRegressor(max_depth=8).fit(t, y)"
        predict = f"pandas.Series(joblib.load('{saved}').predict(t))"
        jobs = {
            "train --target y --max-depth 8 --pruning none": f"joblib.dump({fit}, '{saved}')",
            "predict": f"print({predict}.to_csv(index=False))",
        }
        for words, script in jobs.items():
            ours = seconds(*TREESERVE, *words.split(), str(table), "--model=m", f"--store={folder}")
            theirs = seconds(sys.executable, "-c", f"{_IMPORTS}; {read}; {script}")
            job = f"treeserve {words.split()[0]}, 100,000 x 20 CSV"
            yield Result(job, "a pandas and scikit-learn script", ours, theirs)


def _seconds_to_ready() -> float:
    with tempfile.TemporaryDirectory() as store:
        start = time.perf_counter()
        with Server(store):
            return time.perf_counter() - start


def bench_start() -> Iterator[Result]:
    with _trained_server() as (server, _):
        _one_row(server)[1].send()
        idle = max(worker.memory_info().rss for worker in psutil.Process(server.pid).children())
    yield Result("an idle worker's memory", "the budget", idle / 1e6, 250, "MB", at_most=1)
    seconds = min(_seconds_to_ready() for _ in range(3))
    yield Result("start to ready", "the budget", seconds, 3, at_most=1)


def bench_first_start() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        yield Result("start to ready, compiling", "the budget", _seconds_to_ready(), 30, at_most=1)


def bench_document() -> Iterator[Result]:
    """The first answer of a version with 200,000 nodes, which has to be loaded for it."""
    numbers = _numbers(100_000)
    with tempfile.TemporaryDirectory() as store, Server(store, 1) as server:
        Request(server.url + TRAIN.replace("&max_depth=8", ""), _csv(numbers), {}).send()
        first_answer = best_time(_one_row(server)[1].send, repeats=1)
        with urllib.request.urlopen(f"{server.url}/models/m/versions/1/document") as reply:
            document = reply.read()
    parsing = best_time(lambda: json.loads(document))
    yield Result("load and check 200,000 nodes", "json.loads alone", first_answer, parsing)

"""The servers that ours is measured beside, each on loopback with the same tree."""

import json
import os
import signal
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import jiter
import numpy as np
from flask import Flask, request

from benchmarks.peers import environment
from tests.servers import ROOT, free_port, wait_until

WORKERS = os.cpu_count() or 1
_NO_TELEMETRY = {"DO_NOT_TRACK": "true", "MLFLOW_DISABLE_TELEMETRY": "true"}
_MLSERVER = (
    *("mlserver==1.7.1", "mlserver-sklearn==1.7.1", "httptools"),
    "uvloop==0.21.0",  # Its workers crash on later ones.
    # pip does not find these pre-releases by itself.
    *(f"opentelemetry-instrumentation-{part}==0.67b1" for part in ("fastapi", "grpc")),
)
_FIT = """
import numpy, sklearn.tree
table = numpy.load("table.npy")
tree = sklearn.tree.DecisionTreeRegressor(max_depth=8).fit(table[:, :-1], table[:, -1])
"""

bare_app = Flask(__name__)


@bare_app.post("/empty")
def _empty() -> str:
    return ""


@bare_app.post("/parse")
def _parse() -> str:
    parsed = jiter.from_json(request.environ["wsgi.input"].read(request.content_length))
    if request.query_string == b"matrix":
        np.array(parsed["data"]["rows"], np.float64)
    return ""


def bare_flask(folder: Path):
    """Flask doing nothing or only parsing."""
    port = free_port()
    flags = f"-b 127.0.0.1:{port} -w {WORKERS} -k gthread --threads 42 --no-control-socket"
    command = [sys.executable, "-m", "gunicorn", *flags.split(), "--preload", "--chdir", ROOT]
    return _serving([*command, f"{__name__}:bare_app"], folder, port, "/empty", b"")


def mlserver(folder: Path, parallel_workers: int):
    """`folder` holds table.npy. With 0 workers it predicts in the serving process."""
    python = environment("mlserver", *_MLSERVER)
    if not (folder / "tree.joblib").exists():
        script = f"{_FIT}import joblib; joblib.dump(tree, 'tree.joblib')"
        subprocess.run([python, "-c", script], cwd=folder, check=True)
    port = free_port()
    server = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port()}
    lean = {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "m", "implementation": "mlserver_sklearn.SKLearnModel"}
    files = {
        "settings.json": server | lean | {"parallel_workers": parallel_workers},
        "model-settings.json": model | {"parameters": {"uri": str(folder / "tree.joblib")}},
    }
    (home := folder / f"mlserver{port}").mkdir()
    for name, settings in files.items():
        (home / name).write_text(json.dumps(settings))
    return _serving([python.parent / "mlserver", "start", "."], home, port, "/v2/models/m/ready")


def mlflow(folder: Path):
    python = environment("mlflow", "mlflow==3.19.0", "scikit-learn")
    saving = "save_model(tree, 'saved', pip_requirements=[], serialization_format='cloudpickle')"
    script = f"{_FIT}import mlflow.sklearn; mlflow.sklearn.{saving}"
    quietly = {"env": os.environ | _NO_TELEMETRY, "capture_output": True}
    subprocess.run([python, "-c", script], cwd=folder, check=True, **quietly)
    port = free_port()
    flags = f"models serve -m saved --env-manager local -h 127.0.0.1 -p {port} -w {WORKERS}"
    return _serving([python.parent / "mlflow", *flags.split()], folder, port, "/ping")


@contextmanager
def _serving(
    command: list, folder: Path, port: int, probe: str, body: bytes | None = None
) -> Iterator[str]:
    url, log = f"http://127.0.0.1:{port}", folder / f"{port}.log"
    path = {"PATH": f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"}
    with log.open("w") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | _NO_TELEMETRY | path,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )

    def answers() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
        with suppress(OSError), urllib.request.urlopen(url + probe, body, timeout=10):
            return True
        return False

    try:
        wait_until(answers, 120)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

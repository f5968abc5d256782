"""Explanations, exports and the page, each through HTTP and against its time limit."""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import requests

from benchmarks.harness import Result, best_time
from tests.browser import CHROMIUM, chromium
from tests.servers import Server

LIMIT = "the time allowed"


def _table(rows: int, seed: int = 0) -> bytes:
    """18 numbers and two categories, with gaps, a number `y` and a class `label`."""
    rng = np.random.default_rng(seed)
    x, groups = rng.normal(size=(18, rows)), rng.integers(0, 12, (2, rows))
    y = x[0] * 3 + 4 * np.sin(2 * x[1]) + 2 * x[2] * x[3] + x[4:].sum(axis=0) / 3 + groups[0] % 3
    columns = {f"x{i}": pa.array(v, mask=rng.random(rows) < 0.01) for i, v in enumerate(x)}
    columns |= {f"c{i}": np.char.add("kind ", group.astype(str)) for i, group in enumerate(groups)}
    columns |= {"y": y, "label": np.where(y + rng.normal(0, 4, rows) > 1, "high", "low")}
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def _call(method: str, url: str, body: bytes | None = None, **options: object) -> requests.Response:
    response = requests.request(method, url, data=body, params=options)
    response.raise_for_status()
    return response


@contextmanager
def _trained(rows: int, **options: object) -> Iterator[tuple[str, str]]:
    """A server that has the model `m`, and that model in words."""
    target, other = ("label", "y") if options.get("algorithm") == "c45" else ("y", "label")
    with tempfile.TemporaryDirectory() as store, Server(store, workers=1) as server:
        options |= {"model": "m", "target": target, "ignore": other}
        summary = _call("POST", f"{server.url}/train", _table(rows), **options).json()
        yield server.url, f"{summary['algorithm']}, {summary['leaves']:,} leaves"


def bench_explanations() -> Iterator[Result]:
    rows = _table(10_000, seed=1)
    for options in (
        {"pruning": "none", "max_leaves": 2000},
        {"algorithm": "c45"},
        {"algorithm": "ridge_tree"},
    ):
        with _trained(20_000, **options) as (url, model):
            work = partial(_call, "POST", f"{url}/predict", rows, model="m", explain=True)
            yield Result(f"10,000 explanations; {model}", LIMIT, best_time(work), 0.5, at_most=1)


def bench_exports() -> Iterator[Result]:
    for rows, options in (
        (100_000, {}),
        (150_000, {"algorithm": "c45"}),
        (160_000, {"algorithm": "model_tree", "min_samples_leaf": 6}),
    ):
        with _trained(rows, pruning="none", max_leaves=10_000, **options) as (url, model):
            for format in ("rules", "dot", "sql", "onnx"):
                work = partial(_call, "GET", f"{url}/models/m/versions/1/export", format=format)
                seconds = best_time(work, repeats=2)
                yield Result(f"export {format}; {model}", LIMIT, seconds, 2, at_most=1)


def bench_page() -> Iterator[Result]:
    """From asking for the address, with nothing cached, to the whole tree unfolded and painted."""
    if CHROMIUM is None:
        raise SystemExit("The page's benchmark needs Chromium on the PATH.")
    with _trained(30_000, pruning="none", max_leaves=2000) as (url, model), chromium() as browser:
        times = []
        for _ in range(3):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            start = time.perf_counter()
            page.goto(f"{url}/#/models/m", wait_until="commit")
            page.evaluate(_UNFOLD_ALL)
            times.append(time.perf_counter() - start)
            assert page.get_by_role("status").inner_text().startswith("2,000 leaves ·")
            page.close()
        yield Result(f"open the page and draw the tree; {model}", LIMIT, min(times), 1, at_most=1)


# In the page itself, since Playwright waits by polling at growing intervals.
_UNFOLD_ALL = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector(".node")) await frame();
  document.querySelector(".tools button").click();
  await frame();
  await frame();
}"""

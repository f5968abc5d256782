"""Growing, pruning and predicting in `core`, beside other tree learners."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from benchmarks.harness import Result, best_time, peak_mb
from benchmarks.shapes import Shape, friedman
from benchmarks.tree_peers import j48, python_peer, rpart
from core.dataset import prepare
from core.growing.cart import grow_cart
from core.growing.layout import sort_columns
from core.options import Options
from core.report import Trained
from core.table import Table
from core.training import train
from core.warmup import warm_up

DEPTHS = {"depth 8": 8, "full depth": None}


def grow(table: Table, **options: Any) -> object:
    """From typed columns to a tree, as far as a peer's `fit` goes."""
    dataset = prepare(table, Options(**options))
    return grow_cart(dataset, sort_columns(dataset.sample.inputs), Options(**options))


def train_fully(table: Table, **options: Any) -> Trained:
    return train(prepare(table, Options(**options)), Options(**options))


def seconds(work: Callable[..., object], shape: Shape, **options: Any) -> float:
    warm_up()
    return best_time(partial(work, shape.table(), **options), repeats=9)


def megabytes(work: Callable[..., object], make: Callable[[], Shape], **options: Any) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_megabytes, work, make, options).result()


def _megabytes(work: Callable[..., object], make: Callable[[], Shape], options: Any) -> float:
    warm_up()
    return peak_mb(partial(work, make().table(), **options))


def _growing(rows: int, exact_target: float, lightgbm_target: float) -> Iterator[Result]:
    shape = friedman(rows, 20)
    for name, depth in DEPTHS.items():
        job, ours = f"grow CART, {rows:,} x 20, {name}", seconds(grow, shape, max_depth=depth)
        peak = megabytes(grow, partial(friedman, rows, 20), max_depth=depth)
        peers = [("scikit-learn", "scikit_learn", 20.0), ("YDF", "ydf", exact_target)]
        if depth:
            peers += [
                ("XGBoost exact", "xgboost", exact_target),
                ("LightGBM", "lightgbm", lightgbm_target),
            ]
        for peer, script, target in peers:
            theirs = python_peer(script, shape, depth)
            yield Result(job, peer, ours, theirs, at_least=target, peak_mb=peak)
        yield Result(f"{job}: memory", "the table", peak, shape.megabytes, "MB", at_most=4)


def bench_grow() -> Iterator[Result]:
    return _growing(100_000, 5, 2)


def bench_grow_million() -> Iterator[Result]:
    return _growing(1_000_000, 4, 1.5)


def bench_default_training() -> Iterator[Result]:
    job, small = "default training (10 folds, pruning)", friedman(10_000, 10)
    ours = seconds(train_fully, small)
    theirs = python_peer("grid_search", small)
    yield Result(f"{job}, 10,000 x 10", "GridSearchCV", ours, theirs, at_least=100)
    if in_r := rpart(small):
        yield Result(f"{job}, 10,000 x 10", "rpart", ours, in_r, at_least=5)
    job, large = f"{job}, 100,000 x 20", friedman(100_000, 20)
    ours, theirs = seconds(train_fully, large), python_peer("scikit_learn", large)
    peak = megabytes(train_fully, partial(friedman, 100_000, 20))
    yield Result(job, "scikit-learn, one fit", ours, theirs, at_least=1, peak_mb=peak)
    yield Result(f"{job}: memory", "the table", peak, large.megabytes, "MB", at_most=6)


def bench_shapes() -> Iterator[Result]:
    """scikit-learn takes the categories as plain numbers, its fastest way."""
    for name, make in {
        "small, 150 x 5": partial(friedman, 150, 5),
        "small, 2,000 x 10": partial(friedman, 2000, 10),
        "wide, 5,000 x 1,000": partial(friedman, 5000, 1000),
        "1,000 levels, 100,000 x 10": partial(friedman, 100_000, 10, levels=(1000,) * 5),
        "2 classes, 100,000 x 20": partial(friedman, 100_000, 20, classes=2),
        "100 classes, 50,000 x 20": partial(friedman, 50_000, 20, classes=100),
        "20 classes, 8 and 200 levels, 50,000 x 10": partial(
            friedman, 50_000, 10, classes=20, levels=(8, 8, 200, 200)
        ),
        "30% gaps, 100,000 x 20": partial(friedman, 100_000, 20, gaps=0.3),
        "sorted, 100,000 x 20": partial(friedman, 100_000, 20, ordered=True),
        "4 values per column, 100,000 x 20": partial(friedman, 100_000, 20, distinct=4),
    }.items():
        ours, theirs = seconds(grow, make()), python_peer("scikit_learn", make())
        peak = megabytes(grow, make)
        yield Result(f"grow CART, {name}", "scikit-learn", ours, theirs, at_least=1, peak_mb=peak)


def bench_ten_million() -> Iterator[Result]:
    warm_up()
    shape, times = friedman(10_000_000, 20), []
    work = partial(train_fully, shape.table(), pruning="none")
    peak = peak_mb(lambda: times.append(best_time(work, repeats=1)))
    job = f"train CART, 10,000,000 x 20, in {times[0]:.0f} s: memory"
    yield Result(job, "the table", peak, shape.megabytes, "MB", at_most=4)


def bench_predict() -> Iterator[Result]:
    shape = friedman(1_000_000, 20)
    tenth = Shape(shape.inputs[:, :100_000], shape.targets[:100_000]).table()
    for name, depth in DEPTHS.items():
        model = train_fully(tenth, max_depth=depth, min_samples_leaf=1, pruning="none").model
        job, work = f"predict 1,000,000 x 20, {name}", partial(model.predict, shape.inputs)
        ours, peak = best_time(work, repeats=9), peak_mb(work)
        for peer, target in ("scikit-learn", 4), ("onnxruntime", 2):
            theirs = python_peer(f"{peer.replace('-', '_')}_predict", shape, depth)
            yield Result(job, peer, ours, theirs, at_least=target, peak_mb=peak)


def _tenfold(make: Callable[[int], Shape], rows: int, **options: Any) -> Iterator[Result]:
    job, yardstick = f"train {options['algorithm']}, ten times the rows", f"{rows:,} rows"
    few, many = (seconds(train_fully, make(count), **options) for count in (rows, 10 * rows))
    yield Result(job, yardstick, many, few, at_most=15)
    few, many = (megabytes(train_fully, partial(make, n), **options) for n in (rows, 10 * rows))
    yield Result(f"{job}: memory", yardstick, many, few, "MB", at_most=10)


def bench_c45() -> Iterator[Result]:
    mixed = partial(friedman, columns=20, classes=3, levels=(3, 5, 8, 12, 20) * 2)
    ours = seconds(train_fully, mixed(100_000), algorithm="c45")
    if theirs := j48(mixed(100_000)):
        yield Result("train c45, 100,000 x 20 mixed", "J48", ours, theirs, at_least=5)
    yield from _tenfold(mixed, 100_000, algorithm="c45")


def bench_model_tree() -> Iterator[Result]:
    shape, options = friedman(10_000, 10), {"algorithm": "model_tree", "max_depth": 5}
    job, theirs = "train model_tree, 10,000 x 10, depth 5", python_peer("linear_tree", shape, 5)
    ours = seconds(train_fully, shape, pruning="none", **options)
    yield Result(job, "linear-tree", ours, theirs, at_least=10)
    ours = seconds(train_fully, shape, **options)
    yield Result(f"{job}, with 10 folds", "linear-tree, one fit", ours, theirs)
    yield from _tenfold(partial(friedman, columns=10), 50_000, **options)


def bench_ridge_tree() -> Iterator[Result]:
    """Our times include tuning; each peer fits once."""
    job, small = "train ridge_tree, 10,000 x 10", friedman(10_000, 10)
    ours, theirs = seconds(train_fully, small, algorithm="ridge_tree"), python_peer("forest", small)
    yield Result(job, "a forest of 100", ours, theirs, at_least=5)
    ours = seconds(train_fully, small, algorithm="auto")
    yield Result("train auto, 10,000 x 10", "a forest of 100", ours, theirs)
    job, large = "train ridge_tree, 100,000 x 20", friedman(100_000, 20)
    ours = seconds(train_fully, large, algorithm="ridge_tree")
    for peer, target in ("Cubist", 2), ("PILOT", 5):
        yield Result(job, peer, ours, python_peer(peer.lower(), large), at_least=target)


def bench_formula_memory() -> Iterator[Result]:
    for name, levels in {"": (), " with 1,000-level categories": (1000, 1000)}.items():
        make = partial(friedman, 100_000, 20, levels=levels)
        for algorithm in ("ridge_tree", "auto"):
            job = f"train {algorithm}, 100,000 x 20{name}: memory"
            peak = megabytes(train_fully, make, algorithm=algorithm)
            yield Result(job, "the table", peak, make().megabytes, "MB", at_most=6)

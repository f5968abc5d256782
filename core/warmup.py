"""Compiling every kernel, or loading it from the cache, before the first request needs it."""

import logging
import multiprocessing
from collections.abc import Iterable

import numpy as np
from numba.core import event

from core.dataset import prepare
from core.learners import LEARNERS
from core.options import Algorithm, Options
from core.outputs import choose_classes
from core.routing import branches_of
from core.table import Column, Table
from core.training import train

# The two halves take about as long to compile. `auto` has no kernel of its own.
_PLAIN: tuple[Algorithm, ...] = ("cart", "id3", "c45")
_WITH_FORMULAS: tuple[Algorithm, ...] = ("ridge_tree", "model_tree")

log = logging.getLogger(__name__)


def warm_up() -> None:
    if _cache_is_cold():
        log.info("Compiling the kernels. Only the first start takes this long.")
        # numba compiles on one core, so a second process fills its half of the cache meanwhile.
        helper = multiprocessing.get_context("fork").Process(
            target=_train_samples, args=(_WITH_FORMULAS,), daemon=True
        )
        helper.start()
        _train_samples(_PLAIN)
        helper.join()
    _train_samples(_PLAIN + _WITH_FORMULAS)


def _cache_is_cold() -> bool:
    with event.install_recorder("numba:compile") as compilations:
        choose_classes(np.ones((1, 1)), np.ones(1))
    return bool(compilations.buffer)


def _train_samples(algorithms: Iterable[Algorithm]) -> None:
    steps = np.arange(60.0)
    numbers = Column("number", "numeric", np.where(steps % 10 == 9, np.nan, steps))
    letters = Column("letter", "categorical", steps % 3, ("a", "b", "c"))
    target = Column("target", "numeric", steps // 30 + (steps % 3 == 0))
    for algorithm in algorithms:
        for task in LEARNERS[algorithm].tasks:
            options = Options(task=task, algorithm=algorithm)
            model, _ = train(prepare(Table((numbers, letters), target), options), options)
    branches_of(model.tree.splits, np.zeros(1, np.int64), np.zeros(1))

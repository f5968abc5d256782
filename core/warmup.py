"""Compiling every kernel, or loading it from the cache, before the first request needs it."""

import numpy as np

from core.dataset import prepare
from core.learners import LEARNERS
from core.options import Algorithm, Options, Task
from core.table import Column, Table
from core.training import train


def warm_up() -> None:
    for algorithm, learner in LEARNERS.items():
        for task in learner.tasks:
            _train_sample(algorithm, task)


def _train_sample(algorithm: Algorithm, task: Task) -> None:
    steps = np.arange(60.0)
    numbers = Column("number", "numeric", np.where(steps % 10 == 9, np.nan, steps))
    letters = Column("letter", "categorical", steps % 3, ("a", "b", "c"))
    target = Column("target", "numeric", steps // 30 + (steps % 3 == 0))
    options = Options(task=task, algorithm=algorithm)
    train(prepare(Table((numbers, letters), target), options), options)

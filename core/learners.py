"""The table of learners."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from core.auto import fit_auto
from core.dataset import Dataset
from core.fitting import Fit, Progress, fit_classic
from core.growing.cart import grow_cart
from core.growing.model_tree import default_leaf_rows, grow_model_tree
from core.growing.quinlan import grow_quinlan
from core.importances import shuffling_importances
from core.options import Algorithm, Options, Pruning, Task
from core.ridge import fit_ridge_tree
from core.table import Sample


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Dataset, Options, Sample | None, Progress], Fit]
    """Takes resolved options, and the validation table if there is one."""
    tasks: tuple[Task, ...]
    pruning: Pruning | None
    """The default; None for a learner that settles its own size."""
    min_samples_leaf: Callable[[Dataset], int | None]
    """The default."""
    folds: int = 10


def _cart_leaf_rows(dataset: Dataset) -> int:
    return min(5, max(1, dataset.rows // 10))


def _fit_model_tree(
    dataset: Dataset, options: Options, validation: Sample | None, progress: Progress
) -> Fit:
    fit = fit_classic(grow_model_tree, dataset, options, validation, progress)
    return replace(fit, importances=shuffling_importances(fit.tree, dataset.sample))


_BOTH: tuple[Task, ...] = ("regression", "classification")

LEARNERS: dict[Algorithm, Learner] = {
    "cart": Learner(partial(fit_classic, grow_cart), _BOTH, "cost_complexity", _cart_leaf_rows),
    "model_tree": Learner(_fit_model_tree, ("regression",), "cost_complexity", default_leaf_rows),
    "ridge_tree": Learner(fit_ridge_tree, _BOTH, None, _cart_leaf_rows, folds=5),
    "id3": Learner(partial(fit_classic, grow_quinlan), ("classification",), "none", lambda _: 1),
    "c45": Learner(
        partial(fit_classic, grow_quinlan), ("classification",), "error_based", lambda _: 2
    ),
    "auto": Learner(fit_auto, _BOTH, None, lambda _: None, folds=5),
}

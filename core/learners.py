"""The table of learners. `auto` chooses among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from core.dataset import Dataset
from core.fitting import Fit, Progress, grow_and_prune
from core.growing.cart import grow_cart
from core.growing.layout import Layout
from core.growing.model_tree import default_leaf_rows, grow_model_tree
from core.growing.quinlan import grow_quinlan
from core.options import Algorithm, Options, Pruning, Task
from core.ridge import fit_ridge_tree
from core.table import Sample
from core.tree import Tree


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Dataset, Options, Sample | None, Progress], Fit]
    """Takes resolved options, and the validation table if there is one."""
    tasks: tuple[Task, ...]
    pruning: Pruning | None
    """The default; None for a learner that settles its own size."""
    min_samples_leaf: Callable[[Dataset], int]
    """The default."""
    folds: int = 10


def _cart_leaf_rows(dataset: Dataset) -> int:
    return min(5, max(1, dataset.rows // 10))


def _fit_classic(
    grow: Callable[[Dataset, Layout, Options], Tree],
    dataset: Dataset,
    options: Options,
    validation: Sample | None,
    progress: Progress,
) -> Fit:
    return grow_and_prune(
        lambda layout: grow(dataset, layout, options), dataset, options, validation, progress
    )


_BOTH: tuple[Task, ...] = ("regression", "classification")
_QUINLAN = partial(_fit_classic, grow_quinlan)

LEARNERS: dict[Algorithm, Learner] = {
    "cart": Learner(partial(_fit_classic, grow_cart), _BOTH, "cost_complexity", _cart_leaf_rows),
    "model_tree": Learner(
        partial(_fit_classic, grow_model_tree),
        ("regression",),
        "cost_complexity",
        default_leaf_rows,
    ),
    "id3": Learner(_QUINLAN, ("classification",), "none", lambda _: 1),
    "c45": Learner(_QUINLAN, ("classification",), "error_based", lambda _: 2),
    "ridge_tree": Learner(fit_ridge_tree, _BOTH, None, _cart_leaf_rows, folds=5),
}

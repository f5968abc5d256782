"""The training options. The API, the page, the command line and the docs all follow from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

Task: TypeAlias = Literal["regression", "classification"]
Algorithm: TypeAlias = Literal["cart", "model_tree", "ridge_tree", "id3", "c45", "auto"]
Pruning: TypeAlias = Literal[
    "cost_complexity", "reduced_error", "entropy_loss", "error_based", "none"
]
Risk: TypeAlias = Literal["misclassification", "gini"]
Selection: TypeAlias = Literal["min", "one_se"]

_MOST = 1_000_000_000


@dataclass(frozen=True)
class Declaration:
    """What an option means and accepts. Its type and choices are the field's annotation."""

    help: str
    least: float | None = None
    most: float | None = None
    exclusive: bool = False
    """Whether `least` and `most` themselves are refused."""
    algorithms: tuple[Algorithm, ...] = ()
    """The algorithms that it applies to; empty for all."""
    prunings: tuple[Pruning, ...] = ()
    """Likewise the pruning methods."""


def _option(help: str, **details: Any) -> Any:
    return field(default=None, metadata={"declaration": Declaration(help, **details)})


_CLASSIC: tuple[Algorithm, ...] = ("cart", "model_tree", "id3", "c45")
_PRICED: tuple[Pruning, ...] = ("cost_complexity", "entropy_loss")


@dataclass(frozen=True)
class Options:
    """None means "not given"; once resolved, it means "does not apply" or "no limit"."""

    task: Task | None = _option(
        "What to predict. By default text, booleans or two whole numbers are classes."
    )
    algorithm: Algorithm | None = _option("The learner. Default `cart`.")
    class_weight: Literal["balanced"] | Mapping[str, float] | None = _option(
        "`balanced`, or the cost of missing each class (1 where not named)."
    )
    max_depth: int | None = _option("The most splits on any path.", least=0, most=_MOST)
    max_leaves: int | None = _option("The most leaves; the best splits stay.", least=1, most=_MOST)
    max_terms: int | None = _option(
        "The most terms in a leaf's formula.",
        least=0,
        most=_MOST,
        algorithms=("ridge_tree", "auto"),
    )
    min_samples_leaf: int | None = _option(
        "The fewest rows in a leaf. The default depends on the learner and the table's size.",
        least=1,
        most=_MOST,
    )
    min_samples_split: int | None = _option(
        "The fewest rows in a node that is split. Default 2.",
        least=2,
        most=_MOST,
        algorithms=_CLASSIC,
    )
    min_gain: float | None = _option(
        "A split that gains less is refused. Default 0.", least=0, algorithms=_CLASSIC
    )
    min_impurity: float | None = _option(
        "A node this pure (variance, Gini or entropy) is a leaf. Default 0.",
        least=0,
        algorithms=_CLASSIC,
    )
    criterion: Literal["gain", "gain_ratio"] | None = _option(
        "What `id3` maximises. Default `gain`.", algorithms=("id3",)
    )
    pruning: Pruning | None = _option(
        "Default `cost_complexity`; `error_based` for `c45`, and `none` for `id3`.",
        algorithms=_CLASSIC,
    )
    risk: Risk | None = _option(
        "What `cost_complexity` counts for classes. Default `gini` if a class is rare.",
        algorithms=_CLASSIC,
        prunings=("cost_complexity",),
    )
    alpha: float | None = _option(
        "The price of a leaf. By default cross-validation chooses it.",
        least=0,
        algorithms=_CLASSIC,
        prunings=_PRICED,
    )
    folds: int | None = _option(
        "Folds to validate on. Default 10; 5 for `ridge_tree` and `auto`; none for `error_based`.",
        least=2,
        most=100,
        prunings=(*_PRICED, "error_based"),
    )
    selection: Selection | None = _option(
        "Take the least error (`min`, the default), or the smallest tree near it (`one_se`).",
        algorithms=_CLASSIC,
        prunings=_PRICED,
    )
    validation_fraction: float | None = _option(
        "A share of the rows to hold out for pruning. Default a third for `reduced_error`.",
        least=0,
        most=1,
        exclusive=True,
        algorithms=_CLASSIC,
        prunings=(*_PRICED, "reduced_error"),
    )
    confidence: float | None = _option(
        "For `error_based`: lower prunes more. Default 0.25.",
        least=1e-9,
        most=0.5,
        algorithms=_CLASSIC,
        prunings=("error_based",),
    )
    seed: int | None = _option(
        "Decides the folds, and the rows that `auto` makes up. Default 0.", least=0, most=2**32 - 1
    )


DECLARATIONS: dict[str, Declaration] = {
    option.name: option.metadata["declaration"] for option in fields(Options)
}

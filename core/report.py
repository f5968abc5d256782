"""What training tells about the model that it made."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from core.model import Model
from core.options import Algorithm, Options, Pruning
from core.problems import Notice

Metrics: TypeAlias = dict[str, Any]
"""Plain Python values under the API's names; None for a figure that is undefined."""


@dataclass(frozen=True)
class PathStep:
    """The smallest tree that is best from this alpha up to the next."""

    alpha: float
    leaves: int
    risk: float
    cv_error: float | None = None
    """The mean loss on held-out rows."""
    cv_se: float | None = None


@dataclass(frozen=True)
class PruningReport:
    method: Pruning
    alpha: float | None = None
    path: tuple[PathStep, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """A learner that `auto` tried."""

    algorithm: Algorithm
    metric: str
    score: float
    score_se: float
    leaves: int
    distilled: bool = False


@dataclass(frozen=True)
class Report:
    options: Options
    rows: int
    importances: tuple[float, ...]
    """One per feature; they add up to 1, or are all 0."""
    metrics: dict[str, Metrics | None]
    """`training` and `cross_validation`, and `validation` where rows were held out."""
    pruning: PruningReport
    warnings: tuple[Notice, ...] = ()
    candidates: tuple[Candidate, ...] = ()


class Trained(NamedTuple):
    model: Model
    report: Report

"""The pre-pruning limits, in a form that kernels can read."""

from typing import NamedTuple

from core.kernels import TOLERANCE, inlined
from core.options import Options

_UNLIMITED = 2**31 - 1


class Limits(NamedTuple):
    max_depth: int
    min_samples_leaf: int
    min_samples_split: int
    min_gain: float
    min_impurity: float

    @staticmethod
    def of(options: Options) -> "Limits":
        depth = _UNLIMITED if options.max_depth is None else options.max_depth
        return Limits(
            max_depth=min(depth, (options.max_leaves or _UNLIMITED) - 1),
            min_samples_leaf=options.min_samples_leaf or 1,
            min_samples_split=options.min_samples_split or 2,
            min_gain=float(options.min_gain or 0),
            min_impurity=float(options.min_impurity or 0),
        )


@inlined
def has_room(limits: Limits, rows: float, depth: int) -> bool:
    """Whether a node is shallow and large enough to split. `rows` may hold fractions."""
    needed = max(limits.min_samples_split, 2 * limits.min_samples_leaf)
    return depth < limits.max_depth and rows >= needed * (1 - TOLERANCE)


@inlined
def is_impure(limits: Limits, impurity: float, weight: float) -> bool:
    return impurity > limits.min_impurity * weight * (1 + TOLERANCE)

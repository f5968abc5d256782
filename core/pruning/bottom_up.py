"""The pruning methods that weigh each node against the best of its subtree, leaves first."""

import math
from statistics import NormalDist

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.kernels import TOLERANCE, kernel
from core.pruning.losses import Loss, node_losses
from core.table import Sample
from core.tree import Tree

# Quinlan's margins, in rows.
_PESSIMISTIC_MARGIN = 0.1
_TRAINING_MARGIN = 1e-3


def reduced_error(tree: Tree, validation: Sample, class_weights: Floats) -> Flags:
    """The nodes that make no more error on the validation rows than their pruned subtrees."""
    loss = Loss.MISCLASSIFICATION if len(class_weights) else Loss.SQUARED
    errors = node_losses(tree, validation, class_weights, loss)[:, 0].copy()
    return _no_worse(tree, errors, errors * TOLERANCE)


def error_based(tree: Tree, class_weights: Floats, confidence: float) -> Flags:
    """C4.5's pruning, by the upper confidence bound of each node's errors."""
    sizes, errors = _in_rows(tree, class_weights)
    estimates = pessimistic_errors(sizes, errors, confidence)
    return _no_worse(tree, estimates, np.full(tree.nodes, _PESSIMISTIC_MARGIN))


def fruitless(tree: Tree, class_weights: Floats) -> Flags:
    """The nodes whose subtrees make no fewer training errors."""
    return _no_worse(tree, _in_rows(tree, class_weights)[1], np.full(tree.nodes, _TRAINING_MARGIN))


def pessimistic_errors(sizes: Floats, errors: Floats, confidence: float) -> Floats:
    """Exact with no errors, Wilson's bound from one error on, and a straight line between."""
    z = NormalDist().inv_cdf(1 - confidence)
    counted = np.maximum(errors, 1)
    rate = np.minimum((counted + 0.5) / sizes, 1)
    spread = z * np.sqrt(sizes * rate * (1 - rate) + z * z / 4)
    wilson = np.maximum((rate * sizes + z * z / 2 + spread) / (1 + z * z / sizes), counted)
    flawless = -sizes * np.expm1(math.log(confidence) / sizes)
    estimates: Floats = np.where(errors < 1, flawless + errors * (wilson - flawless), wilson)
    return estimates


def _in_rows(tree: Tree, class_weights: Floats) -> tuple[Floats, Floats]:
    """Each node's weight and error, class weights included, scaled to a mean of 1 per row."""
    sizes = tree.weight * np.einsum("nc,c->n", tree.value, class_weights)
    scale = tree.rows[0] / sizes[0]
    return sizes * scale, tree.error * scale


def _no_worse(tree: Tree, costs: Floats, margins: Floats) -> Flags:
    collapsed = np.zeros(tree.nodes, np.bool_)
    _compare_upwards(tree.splits.first_child, costs.copy(), margins, collapsed)
    return collapsed


@kernel
def _compare_upwards(first_child: Ints, costs: Floats, margins: Floats, collapsed: Flags) -> None:
    for node in range(len(costs) - 1, -1, -1):
        if first_child[node] < first_child[node + 1]:
            below = 0.0
            for child in range(first_child[node], first_child[node + 1]):
                below += costs[child]
            collapsed[node] = costs[node] <= below + margins[node]
            if not collapsed[node]:
                costs[node] = below

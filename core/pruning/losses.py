"""What each node would lose on held-out rows, were it a leaf. One walk serves every pruning."""

from enum import IntEnum

import numpy as np

from core.arrays import Floats, Ints
from core.kernels import inlined, kernel
from core.outputs import best_class, node_output
from core.routing import visit_children
from core.table import Sample
from core.tree import Tree


class Loss(IntEnum):
    SQUARED = 0
    MISCLASSIFICATION = 1
    BRIER = 2


def node_losses(tree: Tree, sample: Sample, class_weights: Floats, loss: Loss) -> Floats:
    """[nodes, 2]: the weighted sum of the loss, and of its square, over the rows at each node.

    A row that goes down several branches counts in each by its share. With classes, a row's loss
    is multiplied by its class's weight.
    """
    sums = np.zeros((tree.nodes, 2))
    space = np.empty(tree.nodes, np.int32), np.empty(tree.nodes), np.empty(tree.value.shape[1])
    _add_losses(tree, sample, class_weights, int(loss), *space, sums)
    return sums


@inlined
def _class_loss(probabilities: Floats, actual: int, class_weights: Floats, loss: int) -> float:
    if actual >= len(class_weights):  # No pruning can get a class right that the tree lacks.
        return 0.0
    cost: float = class_weights[actual]
    if loss == Loss.MISCLASSIFICATION.value:
        return cost * (best_class(probabilities, class_weights) != actual)
    total, squares = 0.0, 0.0
    for label in range(len(class_weights)):
        total += probabilities[label] * class_weights[label]
        squares += (probabilities[label] * class_weights[label]) ** 2
    return cost * (1 - 2 * float(probabilities[actual]) * cost / total + squares / total**2)


@kernel
def _add_losses(
    tree: Tree,
    sample: Sample,
    class_weights: Floats,
    loss: int,
    pending: Ints,
    shares: Floats,
    output: Floats,
    sums: Floats,
) -> None:
    for row in range(len(sample.targets)):
        pending[0], shares[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, share = pending[waiting], shares[waiting]
            node_output(tree, sample.inputs, row, node, output)
            if loss == Loss.SQUARED.value:
                lost = (output[0] - sample.targets[row]) ** 2
            else:
                lost = _class_loss(output, int(sample.targets[row]), class_weights, loss)
            lost = lost if lost < 1e130 else 1e130  # A line far out of range must not overflow.
            sums[node, 0] += sample.weights[row] * share * lost
            sums[node, 1] += sample.weights[row] * share * lost * lost
            waiting = visit_children(
                tree.splits, tree.weight, sample.inputs, row, node, share, pending, shares, waiting
            )

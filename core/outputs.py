"""What a tree answers for rows that have been routed: numbers, or class probabilities."""

import math

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.kernels import TOLERANCE, inlined, kernel, subroutine
from core.routing import visit_children
from core.threads import over_rows
from core.tree import EXP, GAP, SLOPE, SOFTMAX, Formulas, Tree


def outputs_at(tree: Tree, inputs: Floats, nodes: Ints) -> Floats:
    """[rows, outputs], given the nodes that `route` found."""
    width = tree.value.shape[1]
    outputs = np.empty((len(nodes), width))

    def fill(start: int, end: int) -> None:
        pending, shares = np.empty(tree.nodes, np.int32), np.empty(tree.nodes)
        _fill_outputs(tree, inputs, nodes, start, end, pending, shares, np.empty(width), outputs)

    over_rows(fill, len(nodes))
    return outputs


def choose_classes(probabilities: Floats, class_weights: Floats) -> Longs:
    """For each row, the index of the class to answer."""
    chosen = np.empty(len(probabilities), np.int64)
    _choose_classes(probabilities, class_weights, chosen)
    return chosen


@inlined
def best_class(probabilities: Floats, class_weights: Floats) -> int:
    """The class that would cost most to miss; of those tied up to rounding, the first."""
    most = 0.0
    for index in range(len(probabilities)):
        most = max(most, probabilities[index] * class_weights[index])
    for index in range(len(probabilities)):
        if probabilities[index] * class_weights[index] >= most * (1 - TOLERANCE):
            return index
    return 0


@inlined
def term_value(formulas: Formulas, term: int, x: float) -> float:
    """What one term adds to its formula for the input `x`."""
    level, coefficient = formulas.level[term], float(formulas.coefficient[term])
    if level == SLOPE:
        if x != x:
            return coefficient * float(formulas.stand_in[term])
        bounds = formulas.input_bounds[formulas.feature[term]]
        return coefficient * float(min(max(x, bounds[0]), bounds[1]))
    return coefficient if (x != x if level == GAP else x == level) else 0.0


@subroutine
def _apply_formulas(formulas: Formulas, inputs: Floats, row: int, node: int, out: Floats) -> None:
    most = -math.inf
    for output in range(len(out)):
        formula = node * len(out) + output
        total = formulas.intercept[node, output]
        for term in range(formulas.term_start[formula], formulas.term_start[formula + 1]):
            total += term_value(formulas, term, inputs[formulas.feature[term], row])
        out[output] = total
        most = max(most, total)
    if formulas.link == SOFTMAX:
        total = 0.0
        for output in range(len(out)):
            out[output] = math.exp(out[output] - most)
            total += out[output]
        for output in range(len(out)):
            out[output] /= total
    else:
        linked = math.exp(out[0]) if formulas.link == EXP else out[0]
        out[0] = min(max(linked, formulas.output_bounds[0]), formulas.output_bounds[1])


@inlined
def node_output(tree: Tree, inputs: Floats, row: int, node: int, out: Floats) -> None:
    """Write what a node would answer for a row, were it a leaf."""
    if len(tree.formulas.intercept):
        _apply_formulas(tree.formulas, inputs, row, node, out)
    else:
        for output in range(len(out)):
            out[output] = tree.value[node, output]


@kernel
def _fill_outputs(
    tree: Tree,
    inputs: Floats,
    nodes: Ints,
    start: int,
    end: int,
    pending: Ints,
    shares: Floats,
    part: Floats,
    outputs: Floats,
) -> None:
    splits, is_plain = tree.splits, outputs.shape[1] == 1 and not len(tree.formulas.intercept)
    if is_plain:  # A regression tree's rows nearly all need no more than this one tight loop.
        found, answers = nodes[start:end], outputs[start:end]
        for index in range(len(found)):
            answers[index, 0] = tree.value[np.uint32(found[index]), 0]
            is_plain &= splits.feature[np.uint32(found[index])] < 0
    for row in range(end if is_plain else start, end):
        node, out = nodes[row], outputs[row]
        if splits.feature[node] < 0:
            node_output(tree, inputs, row, node, out)
            continue
        for output in range(len(out)):
            out[output] = 0.0
        pending[0], shares[0], waiting = node, 1.0, 1
        while waiting:
            waiting -= 1
            node, share = pending[waiting], shares[waiting]
            if splits.feature[node] < 0:
                node_output(tree, inputs, row, node, part)
                for output in range(len(out)):
                    out[output] += share * part[output]
            waiting = visit_children(
                splits, tree.weight, inputs, row, node, share, pending, shares, waiting
            )


@kernel
def _choose_classes(probabilities: Floats, class_weights: Floats, chosen: Longs) -> None:
    for row in range(len(chosen)):
        chosen[row] = best_class(probabilities[row], class_weights)

"""Slow, obvious versions of the kernels. They share no logic with the product."""

import itertools
import math
from statistics import NormalDist

import numpy as np

from core.tree import ALL_BRANCHES, CATEGORY, THRESHOLD


def shares_by_node(tree, values):
    """How much of one row reaches each node."""
    splits, reached, waiting = tree.splits, {}, [(0, 1.0)]
    while waiting:
        node, share = waiting.pop()
        reached[node], children = share, list(tree.children(node))
        if not children:
            continue
        x, mapped = values[splits.feature[node]], slice(*splits.map_start[node : node + 2])
        branch = splits.missing_branch[node]
        if splits.kind[node] == CATEGORY:
            branches = dict(zip(splits.map_level[mapped], splits.map_branch[mapped], strict=True))
            branch = branches.get(x, branch)
        elif not math.isnan(x):
            branch = int(splits.kind[node] == THRESHOLD and x > splits.threshold[node])
        if branch == ALL_BRANCHES:
            waiting += [(c, share * tree.weight[c] / tree.weight[node]) for c in children]
        else:
            waiting.append((children[branch], share))
    return reached


def membership(tree, inputs):
    """[nodes, rows]: `shares_by_node` for every row."""
    shares = np.zeros((tree.nodes, inputs.shape[1]))
    for row, values in enumerate(inputs.T):
        for node, share in shares_by_node(tree, values).items():
            shares[node, row] = share
    return shares


def squared_error(y, weights):
    return np.sum(weights * (y - np.average(y, weights=weights)) ** 2)


def class_shares(y, weights):
    return np.array([weights[y == label].sum() for label in set(y[weights > 0])]) / weights.sum()


def summed_gini(y, weights):
    return weights.sum() * (1 - np.sum(class_shares(y, weights) ** 2))


def entropy(y, weights):
    return -sum(share * math.log2(share) for share in class_shares(y, weights))


def binary_splits(x, is_categorical):
    """Every way to divide the rows in two by one column, as the rows that go left."""
    gaps, distinct = np.isnan(x), sorted(set(x[~np.isnan(x)]))
    if is_categorical:
        sizes = range(1, len(distinct) + 1)
        subsets = (subset for size in sizes for subset in itertools.combinations(distinct, size))
        lefts = [np.isin(x, subset) for subset in subsets]
    else:
        lefts = [x <= value for value in distinct]
    return [*lefts, *(left | gaps for left in lefts)]


def best_gains(inputs, categorical, y, weights, impurity, min_rows):
    """For each column, the greatest drop in impurity, or -inf if it cannot split."""

    def gain(left):
        parts = (impurity(y[side], weights[side]) for side in (left, ~left))
        return impurity(y, weights) - sum(parts)

    return [
        max(
            (
                gain(left)
                for left in binary_splits(x, kind)
                if min_rows <= left.sum() <= len(y) - min_rows
            ),
            default=-math.inf,
        )
        for x, kind in zip(inputs, categorical, strict=True)
    ]


def information(x, is_categorical, y, weights, fractions):
    """The textbook's gain and gain ratio of one column, or None if it cannot split."""
    known = ~np.isnan(x) & (fractions > 0)
    share = weights[known].sum() / weights.sum()
    x, y, weights, fractions = x[known], y[known], weights[known], fractions[known]

    def scores(branch):
        parts = [branch == name for name in set(branch)]
        after = sum(weights[part].sum() * entropy(y[part], weights[part]) for part in parts)
        gain = share * (entropy(y, weights) - after / weights.sum())
        return gain, gain / entropy(branch, weights)

    if is_categorical:
        return scores(x) if len(set(x)) > 1 else None
    lefts = [x <= value for value in sorted(set(x))]
    found = [scores(s) for s in lefts if min(fractions[s].sum(), fractions[~s].sum()) > 1 - 1e-9]
    return next((pair for pair in found if pair[0] > max(found)[0] - 1e-10), None)


def all_prunings(tree, node=0):
    """The set of leaves of every subtree that keeps the root."""
    below = [all_prunings(tree, child) for child in tree.children(node)]
    joined = [frozenset().union(*parts) for parts in itertools.product(*below)] if below else []
    return [frozenset([node]), *joined]


def best_pruning(tree, cost, alpha=0.0):
    """The leaves of the smallest subtree with the least cost + alpha * leaves."""
    totals = {
        leaves: cost[list(leaves)].sum() + alpha * len(leaves) for leaves in all_prunings(tree)
    }
    least = min(totals.values())
    return min(
        (leaves for leaves, total in totals.items() if total <= least * (1 + 1e-11) + 1e-13),
        key=len,
    )


def leaves_after(tree, collapsed, node=0):
    if collapsed[node] or not tree.children(node):
        return frozenset([node])
    return frozenset().union(*(leaves_after(tree, collapsed, c) for c in tree.children(node)))


def upper_errors(size, errors, confidence):
    """C4.5's estimate, as Witten and Frank give it."""
    if errors < 1:
        none = size * (1 - confidence ** (1 / size))
        return none + errors * (upper_errors(size, 1, confidence) - none)
    if errors + 0.5 >= size:
        return max(size, errors)
    z, f = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / size
    root = math.sqrt(f / size - f * f / size + z * z / (4 * size * size))
    return size * (f + z * z / (2 * size) + z * root) / (1 + z * z / size)


def pessimistic_pruning(tree, confidence, node=0):
    """The leaves that remain, and their estimated errors."""
    scale = tree.rows[0] / tree.weight[0]
    size = tree.weight[node] * scale
    own = upper_errors(size, size * (1 - tree.value[node].max()), confidence)
    below = [pessimistic_pruning(tree, confidence, child) for child in tree.children(node)]
    if not below or own <= sum(errors for _, errors in below) + 0.1:
        return frozenset([node]), own
    return frozenset().union(*(leaves for leaves, _ in below)), sum(errors for _, errors in below)

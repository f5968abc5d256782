"""The flat arrays that every learner fills and everything else reads."""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.kernels import kernel

# Kinds of node.
LEAF = 0
THRESHOLD = 1  # Branch 0 takes x <= threshold, branch 1 the rest.
CATEGORY = 2  # A map from levels to branches; a level that it lacks counts as missing.
IS_MISSING = 3  # Branch 0 takes known values, branch 1 missing ones.

ALL_BRANCHES = -1
"""As `missing_branch`: the row goes down every branch, by the branches' training weights."""

# A term's `level` is a category's index, or one of these.
SLOPE = -1
GAP = -2

# Links.
IDENTITY = 0
EXP = 1
SOFTMAX = 2


class Splits(NamedTuple):
    """The test at each node. Nodes are in breadth-first order, so siblings are neighbours."""

    kind: Ints
    feature: Ints
    """-1 at a leaf."""
    threshold: Floats
    """0 where there is none."""
    missing_branch: Ints
    """0 at a leaf."""
    first_child: Ints
    """[nodes + 1]: the children of a node are first_child[node] up to first_child[node + 1]."""
    map_start: Longs
    """[nodes + 1]: likewise, each node's part of the next two arrays."""
    map_level: Ints
    """Ascending within a node."""
    map_branch: Ints

    def parents(self) -> Longs:
        """Each node's parent; the root's is -1."""
        return np.repeat(np.arange(-1, len(self.kind)), np.diff(self.first_child, prepend=0))


class Formulas(NamedTuple):
    """A sparse formula for each node and output; with no intercepts, the tree has none.

    A formula is its intercept plus its terms, added in order. A SLOPE term is coefficient * x,
    where x is the input clipped to its bounds, or `stand_in` if it is missing. A GAP term is the
    coefficient if the input is missing, and any other is the coefficient if the input is that
    level. The sum goes through the link and, in regression, is then clipped to the output's bounds.
    """

    intercept: Floats
    """[nodes, outputs]"""
    term_start: Longs
    """[nodes * outputs + 1]: where the terms of formula node * outputs + output start."""
    feature: Ints
    level: Ints
    coefficient: Floats
    stand_in: Floats
    link: int
    input_bounds: Floats
    """[features, 2], infinite where nothing is clipped."""
    output_bounds: Floats
    """[2], likewise."""


NO_FORMULAS = Formulas(
    intercept=np.empty((0, 1)),
    term_start=np.zeros(1, np.int64),
    feature=np.empty(0, np.int32),
    level=np.empty(0, np.int32),
    coefficient=np.empty(0),
    stand_in=np.empty(0),
    link=IDENTITY,
    input_bounds=np.empty((0, 2)),
    output_bounds=np.array([-np.inf, np.inf]),
)


class Tree(NamedTuple):
    """Every node, inner ones too, keeps what it would predict and cost as a leaf."""

    splits: Splits
    rows: Floats
    """Training rows, with fractions where rows went down several branches."""
    weight: Floats
    """Their summed row weights."""
    value: Floats
    """[nodes, outputs]: their mean, or class shares. The prediction, unless there are formulas."""
    error: Floats
    """Of the node's own prediction: squared error, or misclassified weight times class weight."""
    impurity: Floats
    """Summed over the rows, by the learner's own criterion; a split's gain is the drop in this."""
    formulas: Formulas = NO_FORMULAS

    @property
    def nodes(self) -> int:
        return len(self.rows)

    @property
    def is_leaf(self) -> Flags:
        return np.equal(self.splits.kind, LEAF)

    @property
    def leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @property
    def has_formulas(self) -> bool:
        return len(self.formulas.intercept) > 0

    @property
    def depth(self) -> int:
        depth, level_start = 0, 0
        while (level_start := int(self.splits.first_child[level_start])) < self.nodes:
            depth += 1
        return depth

    @property
    def term_counts(self) -> Longs:
        """[nodes, outputs]: the terms in each formula, or zeros where there are none."""
        if not self.has_formulas:
            return np.zeros(self.value.shape, np.int64)
        return np.diff(self.formulas.term_start).reshape(self.value.shape)

    def children(self, node: int) -> range:
        return range(self.splits.first_child[node], self.splits.first_child[node + 1])

    def drops(self, per_node: Floats) -> Floats:
        """At each split, a figure less its sum over the children; 0 at leaves."""
        below = np.bincount(self.splits.parents()[1:], per_node[1:], self.nodes)
        return np.where(self.is_leaf, 0.0, per_node - below)

    def gains(self) -> Floats:
        return np.maximum(self.drops(self.impurity), 0.0)

    def collapse(self, collapsed: Flags) -> "Tree":
        """The tree in which the flagged nodes are leaves."""
        splits = self.splits
        kept = np.ones(self.nodes, np.bool_)
        _drop_descendants(splits.first_child, collapsed, kept)
        nodes = np.flatnonzero(kept)
        stays = ~collapsed[nodes]
        map_start, mapped = _select_ranges(splits.map_start, kept & ~collapsed, nodes)
        return Tree(
            Splits(
                kind=splits.kind[nodes] * stays,
                feature=np.where(stays, splits.feature[nodes], -1),
                threshold=np.where(stays, splits.threshold[nodes], 0.0),
                missing_branch=splits.missing_branch[nodes] * stays,
                first_child=first_children(np.diff(splits.first_child)[nodes] * stays),
                map_start=map_start,
                map_level=splits.map_level[mapped],
                map_branch=splits.map_branch[mapped],
            ),
            rows=self.rows[nodes],
            weight=self.weight[nodes],
            value=self.value[nodes],
            error=self.error[nodes],
            impurity=self.impurity[nodes],
            formulas=_select_formulas(self.formulas, kept) if self.has_formulas else NO_FORMULAS,
        )


def starts(lengths: Ints | Longs) -> Longs:
    """Where each of several ranges of these lengths starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def first_children(branches: Ints | Longs) -> Ints:
    """`Splits.first_child`, from each node's number of branches."""
    return (starts(branches) + 1).astype(np.int32)


def _select_ranges(start: Longs, filled: Flags, kept: Longs) -> tuple[Longs, Flags]:
    """The new starts of the `kept` ranges, of which the `filled` keep their items; those items."""
    lengths = np.diff(start)
    return starts((lengths * filled)[kept]), np.repeat(filled, lengths)


def _select_formulas(formulas: Formulas, kept_nodes: Flags) -> Formulas:
    kept = np.repeat(kept_nodes, formulas.intercept.shape[1])
    term_start, terms = _select_ranges(formulas.term_start, kept, np.flatnonzero(kept))
    return formulas._replace(
        intercept=formulas.intercept[kept_nodes],
        term_start=term_start,
        feature=formulas.feature[terms],
        level=formulas.level[terms],
        coefficient=formulas.coefficient[terms],
        stand_in=formulas.stand_in[terms],
    )


@kernel
def _drop_descendants(first_child: Ints, collapsed: Flags, kept: Flags) -> None:
    for node in range(len(kept)):
        for child in range(first_child[node], first_child[node + 1]):
            kept[child] = kept[node] and not collapsed[node]

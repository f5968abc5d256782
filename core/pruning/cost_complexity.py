"""Minimising risk + alpha * leaves for every alpha at once: the weakest-link path."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.kernels import TOLERANCE, kernel, subroutine
from core.tree import Tree


@dataclass(frozen=True, eq=False)
class Path:
    """A tree's nested best subtrees. Step 0 is the smallest that is best at alpha 0."""

    tree: Tree
    alphas: Floats
    """The alpha from which each step is best. The last step is the root alone."""
    steps: Longs
    """For each node, the first step in which it is a leaf or gone."""

    def step_at(self, alphas: Floats | float) -> Longs:
        return np.searchsorted(self.alphas, np.multiply(alphas, 1 + TOLERANCE), "right") - 1

    def collapsed(self, step: int) -> Flags:
        return self.steps <= step

    def tree_at(self, step: int) -> Tree:
        return self.tree.collapse(self.collapsed(step))

    def totals(self, per_node: Floats) -> Floats:
        """For each step, the sum of `per_node` over its leaves."""
        # Summed from the root on, so that a huge figure deep down cannot blur the small trees'.
        changes = np.bincount(self.steps, -self.tree.drops(per_node), len(self.alphas))
        totals: Floats = np.cumsum(np.append(per_node[0], changes[:0:-1]))[::-1]
        return totals

    def leaves(self) -> Longs:
        return self.totals(np.ones(self.tree.nodes)).astype(np.int64)

    def risks(self, risk: Floats) -> Floats:
        """As `totals`, but from the leaves up, which keeps the small risks precise."""
        changes = np.bincount(self.steps, self.tree.drops(risk), len(self.alphas))
        risks: Floats = np.maximum(risk[self.tree.is_leaf].sum() + np.cumsum(changes), 0.0)
        return risks

    def typical_alphas(self) -> Floats:
        """A value well within each step's range: the geometric mean of its ends."""
        return np.append(np.sqrt(self.alphas[:-1]) * np.sqrt(self.alphas[1:]), np.inf)


def weakest_links(tree: Tree, risk: Floats) -> Path:
    prices, saved, leaves = np.zeros((3, tree.nodes))
    heap, links = np.full(tree.nodes, -1), np.full((tree.nodes, 2), -1)
    _price_nodes(tree.splits.first_child, risk, prices, saved, leaves, heap, links)
    distinct, ranks = np.unique(prices, return_inverse=True)
    # Links that are tied up to rounding collapse together.
    is_new = np.append(True, distinct[1:] > distinct[:-1] * (1 + TOLERANCE))
    return Path(tree, distinct[is_new], (np.cumsum(is_new) - 1)[ranks])


@kernel
def _price_nodes(
    first_child: Ints,
    risk: Floats,
    prices: Floats,
    saved: Floats,
    leaves: Floats,
    heap: Longs,
    links: Longs,
) -> None:
    """Find the alpha at which each node collapses, in O(n log n).

    A node's price is the risk that its subtree saves per extra leaf, counting only those splits
    below that are dearer still and so outlive it. Each subtree hands up a heap of its splits, the
    dearest on top, and a node absorbs them while they raise its price.
    """
    for node in range(len(risk) - 1, -1, -1):
        first, end = first_child[node], first_child[node + 1]
        if first == end:
            continue
        top, saved[node], leaves[node] = heap[node], risk[node], end - first - 1
        for child in range(first, end):
            saved[node] -= risk[child]
            top = _merge(prices, links, top, heap[child])
        while top >= 0 and prices[top] * leaves[node] >= saved[node]:
            saved[node] += saved[top]
            leaves[node] += leaves[top]
            top = _merge(prices, links, links[top, 0], links[top, 1])
        if saved[node] > TOLERANCE * risk[node]:
            prices[node] = saved[node] / leaves[node]
            heap[node] = _merge(prices, links, top, node)
    for node in range(len(risk)):
        for child in range(first_child[node], first_child[node + 1]):
            prices[child] = min(prices[child], prices[node])


@subroutine
def _merge(prices: Floats, links: Longs, one: int, other: int) -> int:
    """Merge two skew heaps, either of which may be empty (-1). Returns the new top."""
    top, last = -1, -1
    while one >= 0 or other >= 0:
        if one < 0 or (other >= 0 and prices[other] > prices[one]):
            one, other = other, one
        if last < 0:
            top = one
        else:
            links[last, 0] = one
        if other < 0:
            break
        last, one = one, links[one, 1]
        links[last, 1] = links[last, 0]
    return top

"""`max_leaves`: the tree that growing the best split first would reach.

A node's split depends on its own rows alone, so choosing among the splits of a grown tree gives the
same result, and every learner can share it.
"""

import heapq

import numpy as np

from core.arrays import Flags
from core.kernels import TOLERANCE
from core.tree import Tree


def best_first(tree: Tree, max_leaves: int) -> Flags:
    gains = tree.gains()
    # Rounded to a share of their own size, so that ties go to the earlier node at any scale.
    fractions, exponents = np.frexp(gains * (gains > TOLERANCE * tree.impurity))
    priorities = -np.ldexp(np.rint(fractions * 2**32), exponents)
    collapsed = np.ones(tree.nodes, np.bool_)
    leaves, waiting = 1, [(priorities[0], 0)]
    while waiting and leaves < max_leaves:
        _, node = heapq.heappop(waiting)
        children = tree.children(node)
        if children and leaves + len(children) - 1 <= max_leaves:
            collapsed[node] = False
            leaves += len(children) - 1
            for child in children:
                heapq.heappush(waiting, (priorities[child], child))
    return collapsed


def capped(tree: Tree, max_leaves: int | None) -> Tree:
    if max_leaves and tree.leaves > max_leaves:
        return tree.collapse(best_first(tree, max_leaves))
    return tree

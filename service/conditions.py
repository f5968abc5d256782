"""What a row must be like to reach a node, as one condition for each column on the way."""

import math
from typing import NamedTuple

from core.model import Model
from core.tree import ALL_BRANCHES, CATEGORY, THRESHOLD


class Condition(NamedTuple):
    """The values of one column that pass. A category that training never saw counts as missing."""

    feature: int
    above: float = -math.inf
    at_most: float = math.inf
    levels: frozenset[int] | None = None
    """None for any; empty where no known value passes, whatever the column's type."""
    missing: bool = False
    """Whether a missing value passes whole."""

    def narrowed(self, other: "Condition") -> "Condition":
        above, at_most = max(self.above, other.above), min(self.at_most, other.at_most)
        if above >= at_most:
            levels: frozenset[int] | None = frozenset()
        elif self.levels is None or other.levels is None:
            levels = other.levels if self.levels is None else self.levels
        else:
            levels = self.levels & other.levels
        return Condition(self.feature, above, at_most, levels, self.missing and other.missing)


class Paths:
    """The conditions of a model's nodes, each worked out when it is first asked for."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._splits = model.tree.splits
        self._parents = model.tree.splits.parents()
        self._branches: dict[int, list[Condition]] = {}
        self._paths: dict[int, dict[int, Condition]] = {0: {}}

    def branches(self, node: int) -> list[Condition]:
        """What takes a row from a split to each of its children."""
        if node not in self._branches:
            self._branches[node] = self._work_out_branches(node)
        return self._branches[node]

    def to(self, node: int) -> dict[int, Condition]:
        """What takes a row from the root to a node, by feature, in the order first tested."""
        unknown = []
        while node not in self._paths:
            unknown.append(node)
            node = self._parents.item(node)
        path = self._paths[node]
        for child in reversed(unknown):
            step = self.branches(node)[child - self._splits.first_child.item(node)]
            earlier = path.get(step.feature)
            path = self._paths[child] = path.copy()
            path[step.feature] = earlier.narrowed(step) if earlier else step
            node = child
        return path

    def _work_out_branches(self, node: int) -> list[Condition]:
        splits = self._splits
        kind, feature = splits.kind.item(node), splits.feature.item(node)
        missing = splits.missing_branch.item(node)
        if kind == THRESHOLD:
            threshold = splits.threshold.item(node)
            return [
                Condition(feature, -math.inf, threshold, None, missing == 0),
                Condition(feature, threshold, math.inf, None, missing == 1),
            ]
        if kind != CATEGORY:
            return [
                Condition(feature, missing=missing == 0),
                Condition(feature, levels=frozenset(), missing=missing == 1),
            ]
        mapped = slice(splits.map_start[node], splits.map_start[node + 1])
        levels = splits.map_level[mapped].tolist()
        groups: list[set[int]] = [set() for _ in self._model.tree.children(node)]
        for level, branch in zip(levels, splits.map_branch[mapped].tolist(), strict=True):
            groups[branch].add(level)
        if missing != ALL_BRANCHES:
            known = range(len(self._model.features[feature].levels))
            groups[missing] |= set(known).difference(levels)
        return [
            Condition(feature, levels=frozenset(group), missing=branch == missing)
            for branch, group in enumerate(groups)
        ]

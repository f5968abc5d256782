"""A tree's splits as SQL expressions, shallow enough for any depth of tree."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

from core.model import Model
from core.problems import InputError
from core.tree import ALL_BRANCHES
from service.conditions import Condition, Paths
from service.exports.dialects import Engine
from service.exports.shared import Budget, blends
from service.phrases import label_text

Template: TypeAlias = list[str | int]
"""SQL, with the number of a node wherever that node's answer goes."""

_GROUP = 16


class TreeSql:
    """`inputs` names the typed value of each feature: NULL for missing or never seen."""

    def __init__(self, model: Model, engine: Engine, inputs: dict[int, str]) -> None:
        self._model, self._tree, self._engine, self._inputs = model, model.tree, engine, inputs
        self._paths, self._budget = Paths(model), Budget()
        self.levels = {
            index: [engine.text(label_text(label)) for label in model.features[index].levels]
            for index in inputs
        }
        self._leaves = self._tree.is_leaf.astype(int).tolist()
        self._is_leaf = self._tree.is_leaf.tolist()
        for node, parent in reversed(list(enumerate(self._tree.splits.parents().tolist()))[1:]):
            self._leaves[parent] += self._leaves[node]

    def node(self) -> str:
        """The last node that a row reaches whole."""
        return self._fill(self._cases, str)

    def answer(self, of_leaf: Callable[[int], str]) -> str:
        """The answer of the row's leaf, or the weighted mean over the leaves that it reaches."""
        whole = self._fill(self._cases, lambda n: of_leaf(n) if self._is_leaf[n] else "NULL")
        if not blends(self._tree):
            return whole
        return f"COALESCE({whole},\n  {self._fill(self._blended, lambda n: f'({of_leaf(n)})')})"

    def _fill(self, template: Template, answer: Callable[[int], str]) -> str:
        spend = self._budget.spend
        return "".join(
            [spend(part if isinstance(part, str) else answer(part)) for part in template]
        )

    @cached_property
    def _cases(self) -> Template:
        """Nested CASEs. A split's largest branch goes on in the same CASE, so few need to nest.

        Past the engine's limit, a branch's tests are joined with AND to those that lead to it.
        """
        if self._is_leaf[0]:
            return [0]
        template: Template = ["CASE"]
        pending: list[str | tuple[int, int, str]] = ["\n  END", (0, 1, "")]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                template.append(item)
                continue
            node, depth, guard = item
            indent = "\n  " + "  " * depth
            if self._is_leaf[node]:
                template += [f"{indent}WHEN {guard} THEN " if guard else f"{indent}ELSE ", node]
                continue
            before = f"{guard} AND " if guard else ""
            if self._tree.splits.missing_branch[node] == ALL_BRANCHES:
                template += [f"{indent}WHEN {before}{self._lacks_value(node)} THEN ", node]
            *smaller, (largest, _) = self._by_size(node)
            pending.append((largest, depth, guard))
            for child, condition in reversed(smaller):
                test = before + self._test(condition)
                if self._is_leaf[child] or depth == self._engine.most_cases:
                    pending.append((child, depth, test))
                else:
                    opening = f"{indent}WHEN {test} THEN CASE"
                    pending += [f"{indent}END", (child, depth + 1, ""), opening]
        return template

    @cached_property
    def _blended(self) -> Template:
        """The sum over each split's branches of (the branch's answer) * (the row's share in it).

        An open bracket costs a parser one entry, or three after `x +`: so the largest comes first.
        """
        template: Template = []
        pending: list[str | tuple[int, int]] = [(0, 0)]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                template.append(item)
                continue
            node, depth = item
            if depth > self._engine.most_brackets:
                raise InputError(
                    f"This tree blends rows with missing values over {self._tree.depth} levels, "
                    f"and {self._engine.title} cannot nest a sum so deep. Use format=onnx, or "
                    "train with a lower `max_depth`.",
                    "format",
                )
            if self._is_leaf[node]:
                template.append(node)
            else:
                pending += reversed(self._weighted_sum(node, depth))
        return template

    def _weighted_sum(self, node: int, depth: int) -> list[str | tuple[int, int]]:
        branches = self._by_size(node)[::-1]
        blended = self._tree.splits.missing_branch[node] == ALL_BRANCHES
        lacks_value = self._lacks_value(node) if blended else ""
        # Each + is a level of the parsed expression too, so a wide split is summed in groups.
        size = max(_GROUP, math.isqrt(len(branches)))
        grouped = len(branches) > size
        depth += 1 + 3 * grouped
        parts: list[str | tuple[int, int]] = ["((" if grouped else "("]
        for place, (child, condition) in enumerate(branches):
            share = f"CASE WHEN {self._test(condition)} THEN 1"
            if blended:
                part = self._tree.weight.item(child) / self._tree.weight.item(node)
                share += f" WHEN {lacks_value} THEN {self._engine.number(part)}"
            if place:
                parts.append("\n  + " if place % size else ")\n  + (")
            parts += [
                (child, depth + 2 * bool(place)),
                self._budget.spend(f" * {share} ELSE 0 END"),
            ]
        return [*parts, "))" if grouped else ")"]

    def _by_size(self, node: int) -> list[tuple[int, Condition]]:
        branches = zip(self._tree.children(node), self._paths.branches(node), strict=True)
        return sorted(branches, key=lambda branch: self._leaves[branch[0]])

    def _lacks_value(self, node: int) -> str:
        """The test for a row that none of a blending split's branches takes whole."""
        branches = self._paths.branches(node)
        feature = branches[0].feature
        unmapped = frozenset(range(len(self.levels[feature])))
        for branch in branches:
            unmapped = frozenset() if branch.levels is None else unmapped - branch.levels
        return self._test(Condition(feature, levels=unmapped, missing=True))

    def _test(self, condition: Condition) -> str:
        feature, above, at_most, levels, missing = condition
        x = self._inputs[feature]
        if levels is None:
            if at_most < math.inf:
                known = f"{x} <= {self._engine.threshold(at_most)}"
            elif above > -math.inf:
                known = f"{x} > {self._engine.threshold(above)}"
            else:
                known = f"{x} IS NOT NULL"
        elif not levels:
            return f"{x} IS NULL" if missing else "1 = 0"
        else:
            known = _membership(x, self.levels[feature], levels)
        return f"({known} OR {x} IS NULL)" if missing else known


def _membership(x: str, texts: Sequence[str], levels: frozenset[int]) -> str:
    if len(texts) > len(levels) > len(texts) / 2:
        others = (text for level, text in enumerate(texts) if level not in levels)
        return f"{x} NOT IN ({', '.join(others)})"
    return f"{x} IN ({', '.join(texts[level] for level in sorted(levels))})"

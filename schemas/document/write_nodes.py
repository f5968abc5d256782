"""A tree's arrays as the document's list of nodes."""

from itertools import pairwise
from typing import Any

import numpy as np

from core.arrays import Floats
from core.model import Model
from core.tree import ALL_BRANCHES, CATEGORY, GAP, IS_MISSING, SLOPE, THRESHOLD

SPLIT_TYPES = {THRESHOLD: "threshold", CATEGORY: "category", IS_MISSING: "is_missing"}
EVERY_BRANCH = "all"


def write_nodes(model: Model) -> list[dict[str, Any]]:
    tree = model.tree
    values = tree.value if model.target.classes else tree.value[:, 0]
    figures = zip(
        _counts(tree.rows),
        _counts(tree.weight),
        values.tolist(),
        tree.error.tolist(),
        tree.impurity.tolist(),
        strict=True,
    )
    nodes = [
        {"id": node, "rows": rows, "weight": weight, "value": value, "error": error, "impurity": i}
        for node, (rows, weight, value, error, i) in enumerate(figures)
    ]
    _add_splits(model, nodes)
    if tree.has_formulas:
        _add_formulas(model, nodes)
    return nodes


def _counts(figures: Floats) -> list[Any]:
    """Whole numbers, where all are, read better without their ".0"."""
    whole = figures.max() < 2**53 and np.array_equal(figures, np.floor(figures))
    counts: list[Any] = (figures.astype(np.int64) if whole else figures).tolist()
    return counts


def _add_splits(model: Model, nodes: list[dict[str, Any]]) -> None:
    kind, feature, threshold, missing, first_child, map_start, map_level, map_branch = (
        array.tolist() for array in model.tree.splits
    )
    for node in np.flatnonzero(~model.tree.is_leaf).tolist():
        tested = model.features[feature[node]]
        children = list(range(first_child[node], first_child[node + 1]))
        split: dict[str, Any] = {"feature": tested.name, "type": SPLIT_TYPES[kind[node]]}
        if kind[node] == THRESHOLD:
            split["threshold"] = threshold[node]
        elif kind[node] == CATEGORY:
            split["categories"] = branches = [[] for _ in children]  # type: ignore[var-annotated]
            for entry in range(map_start[node], map_start[node + 1]):
                branches[map_branch[entry]].append(tested.levels[map_level[entry]])
        split["missing"] = EVERY_BRANCH if missing[node] == ALL_BRANCHES else missing[node]
        nodes[node]["split"] = split
        nodes[node]["children"] = children


def _add_formulas(model: Model, nodes: list[dict[str, Any]]) -> None:
    formulas = model.tree.formulas

    def term(index: int, level: int, coefficient: float, stand_in: float) -> dict[str, Any]:
        feature = model.features[index]
        if level == SLOPE:
            return {"feature": feature.name, "slope": coefficient, "stand_in": stand_in}
        if level == GAP:
            return {"feature": feature.name, "if_missing": coefficient}
        return {"feature": feature.name, "category": feature.levels[level], "offset": coefficient}

    parts = formulas.feature, formulas.level, formulas.coefficient, formulas.stand_in
    terms = list(map(term, *(part.tolist() for part in parts)))
    spans = pairwise(formulas.term_start.tolist())
    for node, intercepts in zip(nodes, formulas.intercept.tolist(), strict=True):
        node["formulas"] = [
            {"intercept": intercept, "terms": terms[slice(*next(spans))]}
            for intercept in intercepts
        ]

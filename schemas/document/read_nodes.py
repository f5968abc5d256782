"""The document's list of nodes as a tree's arrays.

Kernels check no bounds, so everything that they rely on is checked here.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.table import Feature, Target
from core.tree import (
    ALL_BRANCHES,
    CATEGORY,
    GAP,
    IS_MISSING,
    NO_FORMULAS,
    SLOPE,
    THRESHOLD,
    Formulas,
    Splits,
    Tree,
    first_children,
    starts,
)
from schemas.document.records import Items
from schemas.document.write_nodes import EVERY_BRANCH, SPLIT_TYPES

_ROUNDING = 1e-6
_FIGURES = ("id", "rows", "weight", "value", "error", "impurity")


class _Features:
    """Turns the names of features and categories into indices."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.indices = {feature.name: index for index, feature in enumerate(features)}
        self.levels = [{label: i for i, label in enumerate(f.levels)} for f in features]
        self.categorical = np.array([f.kind == "categorical" for f in features], np.bool_)

    def named_in(self, items: Items) -> Ints:
        return items["feature"].look_up(self.indices, "Must be the name of one of `features`.")

    def levels_of(self, labels: Items, features: Ints) -> Ints:
        message = "Must be one of the feature's `categories`."
        labels.require_type([str, int, bool], message)
        pairs = zip(features.tolist(), labels.values, strict=True)
        levels = np.array([self.levels[f].get(label, -1) for f, label in pairs], np.int32)
        labels.require(levels >= 0, message)
        return levels


def read_nodes(
    values: list[Any], features: Sequence[Feature], target: Target, formulas: Formulas | None
) -> Tree:
    """`formulas` holds the link and the bounds, if the nodes are to have formulas."""
    nodes, known = Items(values, "nodes[{}]".format), _Features(features)
    nodes.require_keys(*_FIGURES, "split", "children", *(["formulas"] if formulas else []))
    ids = nodes["id"]
    ids.require(ids.numbers() == np.arange(len(nodes)), "Must be the node's place, from 0.")
    value = _read_values(nodes["value"], len(target.classes))
    tree = Tree(
        _read_splits(nodes, known),
        rows=_read_positive(nodes["rows"]),
        weight=_read_positive(nodes["weight"]),
        value=value,
        error=nodes["error"].numbers(),
        impurity=nodes["impurity"].numbers(),
        formulas=_read_formulas(nodes, known, value.shape[1], formulas)
        if formulas
        else NO_FORMULAS,
    )
    below = np.bincount(tree.splits.parents()[1:], tree.weight[1:], tree.nodes)
    nodes.require(
        (tree.splits.missing_branch != ALL_BRANCHES) | np.isclose(below, tree.weight, _ROUNDING, 0),
        "Rows are shared among its children by `weight`, so theirs must add up to its own.",
    )
    return tree


def _read_positive(items: Items) -> Floats:
    numbers = items.numbers()
    items.require(numbers > 0, "Must be above 0.")
    return numbers


def _read_values(values: Items, classes: int) -> Floats:
    if not classes:
        return values.numbers().reshape(-1, 1)
    items, lengths = values.flatten()
    values.require(lengths == classes, f"Must have a share for each of the {classes} classes.")
    shares = items.numbers()
    items.require((shares >= 0) & (shares <= 1 + _ROUNDING), "Must be from 0 to 1.")
    table = shares.reshape(-1, classes)
    values.require(np.abs(table.sum(axis=1) - 1) <= _ROUNDING, "Must add up to 1.")
    return table


def _read_branches(nodes: Items, inner: Flags) -> Longs:
    """Each node's number of children, having made sure that they form one tree."""
    nodes.require(nodes.has("children") == inner, "Must have `split` and `children`, or neither.")
    lists = nodes.where(inner)["children"]
    children, counts = lists.flatten()
    lists.require(counts >= 2, "Must have two or more children.")
    ids = children.numbers()
    children.require((ids >= 0) & (ids < len(nodes)), "There is no node with this id.")
    children.require(
        ids == np.arange(1, len(ids) + 1),
        "Nodes are in breadth-first order, so all `children` together must count 1, 2, 3 and so "
        "on. No node may be its own ancestor or have two parents.",
    )
    branches: Longs = _spread(counts, inner)
    nodes.require(
        first_children(branches)[:-1] > np.arange(len(nodes)),
        "Must be the child of an earlier node.",
    )
    return branches


def _read_splits(nodes: Items, known: _Features) -> Splits:
    inner = nodes.has("split")
    all_branches = _read_branches(nodes, inner)
    splits, branches = nodes.where(inner)["split"], all_branches[inner]
    splits.require_type([dict], "Must be an object.")
    kind = splits["type"].look_up(
        {name: kind for kind, name in SPLIT_TYPES.items()},
        f"Must be one of: {', '.join(SPLIT_TYPES.values())}.",
    )
    by_threshold, by_category, by_gap = kind == THRESHOLD, kind == CATEGORY, kind == IS_MISSING
    thresholds, maps = splits.where(by_threshold), splits.where(by_category)
    thresholds.require_keys("feature", "type", "threshold", "missing")
    maps.require_keys("feature", "type", "categories", "missing")
    splits.where(by_gap).require_keys("feature", "type", "missing")
    feature = known.named_in(splits)
    splits.require(
        by_gap | (known.categorical[feature] == by_category),
        "A `category` split is for categorical features, and a `threshold` split for the others.",
    )
    splits.require(by_category | (branches == 2), "This type of split has two children.")

    message = f"Must be the place of one of the node's children, from 0, or {EVERY_BRANCH!r}."
    places: dict[int | str, int] = {place: place for place in range(branches.max(initial=0))}
    missing = splits["missing"].look_up(places | {EVERY_BRANCH: ALL_BRANCHES}, message)
    splits["missing"].require(missing < branches, message)
    splits.require(~by_gap | (missing == 1), "An `is_missing` split has `missing` 1.")

    sizes, map_level, map_branch = _read_maps(
        maps["categories"], feature[by_category], branches[by_category], known
    )
    return Splits(
        kind=_spread(kind, inner),
        feature=_spread(feature, inner, -1),
        threshold=_spread(_spread(thresholds["threshold"].numbers(), by_threshold), inner),
        missing_branch=_spread(missing, inner),
        first_child=first_children(all_branches),
        map_start=starts(_spread(_spread(sizes, by_category), inner)),
        map_level=map_level,
        map_branch=map_branch,
    )


def _read_maps(
    maps: Items, feature: Ints, branches: Longs, known: _Features
) -> tuple[Longs, Ints, Ints]:
    """The size of each map, then all their levels in order, and the branch of each."""
    groups, counts = maps.flatten()
    maps.require(counts == branches, "Must have one list for each of the node's children.")
    labels, lengths = groups.flatten()
    owner = np.repeat(np.repeat(np.arange(len(maps)), counts), lengths)
    branch = np.repeat(np.arange(len(groups)), lengths) - starts(counts)[owner]
    sizes = np.bincount(owner, minlength=len(maps))
    maps.require(sizes > 0, "Must name at least one category.")
    level = known.levels_of(labels, feature[owner])
    order = np.lexsort((level, owner))
    repeated = (np.diff(level[order]) == 0) & (np.diff(owner) == 0)
    maps.require(
        np.bincount(owner[1:][repeated], minlength=len(maps)) == 0, "Names a category twice."
    )
    return sizes, level[order], branch[order].astype(np.int32)


def _read_formulas(nodes: Items, known: _Features, outputs: int, shared: Formulas) -> Formulas:
    lists = nodes["formulas"]
    formulas, counts = lists.flatten()
    lists.require(counts == outputs, f"Must have {outputs}: one per class, or one for a number.")
    formulas.require_keys("intercept", "terms")
    terms, lengths = formulas["terms"].flatten()
    terms.require_type([dict], "Must be an object.")
    is_slope, is_gap = terms.has("slope"), terms.has("if_missing")
    is_offset = ~is_slope & ~is_gap
    slopes, gaps, offsets = terms.where(is_slope), terms.where(is_gap), terms.where(is_offset)
    slopes.require_keys("feature", "slope", "stand_in")
    gaps.require_keys("feature", "if_missing")
    offsets.require_keys("feature", "category", "offset")
    feature = known.named_in(terms)
    slopes.require(~known.categorical[feature[is_slope]], "A categorical feature has no slope.")

    level = np.where(is_slope, SLOPE, GAP).astype(np.int32)
    level[is_offset] = known.levels_of(offsets["category"], feature[is_offset])
    coefficient = _spread(slopes["slope"].numbers(), is_slope)
    coefficient[is_gap] = gaps["if_missing"].numbers()
    coefficient[is_offset] = offsets["offset"].numbers()
    return shared._replace(
        intercept=formulas["intercept"].numbers().reshape(-1, outputs),
        term_start=starts(lengths),
        feature=feature,
        level=level,
        coefficient=coefficient,
        stand_in=_spread(slopes["stand_in"].numbers(), is_slope),
    )


def _spread(values: Any, places: Flags, elsewhere: int = 0) -> Any:
    spread = np.full(len(places), elsewhere, values.dtype)
    spread[places] = values
    return spread

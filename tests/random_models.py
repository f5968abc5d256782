"""Seeded models with every kind of split and formula, and rows that probe their edges."""

import numpy as np

from core.model import Model
from core.table import Feature, Target
from core.tree import (
    ALL_BRANCHES,
    CATEGORY,
    EXP,
    GAP,
    IDENTITY,
    IS_MISSING,
    LEAF,
    SLOPE,
    SOFTMAX,
    THRESHOLD,
    Formulas,
    Splits,
    Tree,
    first_children,
    starts,
)

DAY = 86400.0
_TEXTS = ("007", "7", "<b>&amp;", "Aa", "Köln", "a\\", "aa", "it's", "missing", 'x"y', "y\nz", "速")
FEATURES = (
    Feature("a b", "numeric", range=(-3, 3)),
    Feature('"; drop table', "numeric", range=(-3, 3)),
    Feature("a.b", "categorical", _TEXTS, tuple(("KÖLN",) * (t == "Köln") for t in _TEXTS)),
    Feature("<b>", "categorical", (False, True)),
    Feature("=1+1", "categorical", (-1, 2, 30, 400)),
    Feature("速度", "date", range=(19000 * DAY, 20000 * DAY)),
    Feature("source", "numeric", range=(-3, 3)),
)
_CLASSES = [("no", "yes"), (False, True), (1, 5, 7), ("A", "a", "b'\\\"", "速")]

KINDS = [
    {"classes": classes, "formulas": formulas, "blends": blends}
    for classes in (False, True)
    for formulas in (False, True)
    for blends in (False, True)
]


def random_model(seed, *, classes, formulas, blends, leaves=12, features=FEATURES, shape="bushy"):
    """`shape` is `bushy`, `full` (every level filled) or `chain` (as deep as it has leaves)."""
    rng = np.random.default_rng(seed)
    splits = _splits(rng, features, leaves, blends, shape)
    labels = _CLASSES[seed % len(_CLASSES)] if classes else ()
    nodes, width = len(splits.kind), len(labels) or 1
    weight = rng.integers(1, 20, nodes).astype(float)
    if classes:
        counts = rng.integers(0, 3, (nodes, width)).astype(float)  # Small counts tie often.
        counts[counts.sum(axis=1) == 0] = 1
        value = counts / counts.sum(axis=1, keepdims=True)
    else:
        value = rng.normal(0, 100, (nodes, 1))
    for node in np.flatnonzero(splits.kind != LEAF)[::-1]:
        children = slice(splits.first_child[node], splits.first_child[node + 1])
        weight[node] = weight[children].sum()
        value[node] = weight[children] @ value[children] / weight[node]
    tree = Tree(splits, weight.copy(), weight, value, weight * 4, weight * 4)
    if formulas:
        link = SOFTMAX if classes else (IDENTITY, EXP)[seed % 2]
        tree = tree._replace(formulas=_formulas(rng, features, nodes, width, link))
    class_weights = rng.choice([1.0, 1.0, 2.0, 0.3], len(labels)).tolist()
    return Model("cart", features, Target("y", labels, tuple(class_weights)), tree)


def random_inputs(model, seed, rows=150, missing=0.15):
    """A third of the numbers lie on a threshold or next to one."""
    rng, splits = np.random.default_rng(seed), model.tree.splits
    inputs = np.empty((len(model.features), rows))
    for index, feature in enumerate(model.features):
        inputs[index] = _values(rng, feature, rows)
        edges = splits.threshold[(splits.feature == index) & (splits.kind == THRESHOLD)]
        if len(edges):
            above = edges + 1 if feature.kind == "date" else np.nextafter(edges, np.inf)
            inputs[index, ::3] = rng.choice(np.append(edges, above), len(inputs[index, ::3]))
    inputs[rng.random(inputs.shape) < missing] = np.nan
    return inputs


def stump(feature, threshold, values=(0.0, 1.0), name="y"):
    """One threshold, with missing values on the right."""
    splits = Splits(
        np.int32([THRESHOLD, LEAF, LEAF]),
        np.int32([0, -1, -1]),
        np.array([threshold, 0.0, 0.0]),
        np.int32([1, 0, 0]),
        first_children(np.array([2, 0, 0])),
        np.zeros(4, np.int64),
        np.int32([]),
        np.int32([]),
    )
    rows, value = np.array([4.0, 2, 2]), np.array([[sum(values) / 2], [values[0]], [values[1]]])
    return Model("cart", (feature,), Target(name), Tree(splits, rows, rows, value, rows, rows))


def _values(rng, feature, size):
    if feature.kind == "categorical":
        return rng.integers(0, len(feature.levels), size).astype(float)
    if feature.kind == "date":
        return rng.integers(2 * 19000, 2 * 20000, size) * DAY / 2
    values = rng.normal(0, 1.5, size)
    return np.where(rng.random(size) < 0.5, values.round(2), values)


def _splits(rng, features, leaves, blends, shape):
    nodes, open_nodes = [{"kind": LEAF, "depth": 0}], [0]
    while len(open_nodes) < leaves:
        place = {"full": 0, "chain": -1}.get(shape, rng.integers(len(open_nodes)))
        node = nodes[open_nodes.pop(place)]
        node |= _split(rng, features, blends)
        if shape == "chain":
            node["threshold"] = node["depth"] * 6 / leaves - 3
        node["children"] = range(len(nodes), len(nodes) + node["branches"])
        nodes += [{"kind": LEAF, "depth": node["depth"] + 1} for _ in node["children"]]
        open_nodes += node["children"]
    ordered = [nodes[0]]
    for node in ordered:
        ordered += [nodes[child] for child in node.get("children", ())]

    def column(key, default, dtype=np.int32):
        return np.array([node.get(key, default) for node in ordered], dtype)

    maps = [node.get("map", {}) for node in ordered]
    return Splits(
        column("kind", LEAF),
        column("feature", -1),
        column("threshold", 0.0, float) * (column("kind", LEAF) == THRESHOLD),
        column("missing", 0),
        first_children(column("branches", 0)),
        starts(np.array(list(map(len, maps)))),
        np.int32([level for mapping in maps for level in sorted(mapping)]),
        np.int32([mapping[level] for mapping in maps for level in sorted(mapping)]),
    )


def _split(rng, features, blends):
    index = int(rng.integers(len(features)))
    feature, split = features[index], {"feature": index, "branches": 2}
    if feature.kind == "categorical":
        levels = rng.permutation(len(feature.levels))[: rng.integers(2, len(feature.levels) + 1)]
        if rng.random() < 0.1:
            return split | {"kind": CATEGORY, "map": dict.fromkeys(levels, 0), "missing": 1}
        branches = int(rng.choice([2, len(levels)]))
        mapping = {level: place % branches for place, level in enumerate(levels)}
        split |= {"kind": CATEGORY, "map": mapping, "branches": branches}
    elif rng.random() < 0.1 and len(features) > 1:
        return split | {"kind": IS_MISSING, "missing": 1}
    else:
        split |= {"kind": THRESHOLD, "threshold": _values(rng, feature, 1)[0]}
    blended = blends and rng.random() < 0.8
    return split | {"missing": ALL_BRANCHES if blended else rng.integers(split["branches"])}


def _formulas(rng, features, nodes, width, link):
    terms, lengths = [], []
    intercept = rng.normal(0, 1, nodes * width)
    for formula in range(nodes * width):
        before = len(terms)
        for index in np.flatnonzero(rng.random(len(features)) < 0.5):
            feature = features[index]
            if feature.kind == "categorical":
                levels = np.flatnonzero(rng.random(len(feature.levels)) < 0.4)
                terms += [(index, level, rng.normal(), 0.0) for level in levels]
            else:
                slope = rng.normal() / (feature.range[1] - feature.range[0])
                terms.append((index, SLOPE, slope, _values(rng, feature, 1)[0]))
                intercept[formula] -= slope * np.mean(feature.range)
            if rng.random() < 0.3:
                terms.append((index, GAP, rng.normal(), 0.0))
        lengths.append(len(terms) - before)
    feature, level, coefficient, stand_in = np.array(terms).reshape(-1, 4).T.copy()
    clipped, free = rng.random() < 0.7, (-np.inf, np.inf)
    bounds = [feature.range if feature.range and clipped else free for feature in features]
    return Formulas(
        intercept.reshape(nodes, width),
        starts(np.array(lengths)),
        feature.astype(np.int32),
        level.astype(np.int32),
        coefficient,
        stand_in,
        link,
        np.array(bounds, float),
        np.array((0.2, 2.5) if clipped and link != SOFTMAX else free),
    )

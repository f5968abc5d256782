"""An ONNX graph in float64 that walks the tree's own arrays, all rows a level at a time.

ONNX's tree operators know only two-way splits and constant leaves, so plain operators are used.
"""

import json
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper

from core.kernels import TOLERANCE
from core.model import Model
from core.table import Label
from core.tree import ALL_BRANCHES, CATEGORY, EXP, GAP, SLOPE, SOFTMAX, THRESHOLD
from service.exports.onnx_graph import BOOL, DOUBLE, INT64, ML_DOMAIN, STRING, Graph, Value
from service.exports.shared import blends, free_names, spellings

_OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid(ML_DOMAIN, 2)]
_IR_VERSION = 8


def to_onnx(model: Model) -> bytes:
    # A lone leaf reads no column, but needs one to count the rows by.
    used = model.used_features or (0,)[: len(model.features)]
    columns = [model.features[index] for index in used]
    taken = {feature.name for feature in columns}
    graph = Graph(name for number in count() if (name := f"t{number}") not in taken)
    walk = _Walk(model, graph, used)
    nodes = walk.route()
    outputs = walk.blend(nodes) if blends(model.tree) else walk.outputs(walk.rows, nodes)

    classes = model.target.classes
    if classes:
        labels, label_type = _labels(classes)
        chosen = graph("Gather", labels, _best_class(graph, outputs, model))
        results = [(chosen, label_type, []), (outputs, DOUBLE, [len(classes)])]
    else:
        results = [(graph("Reshape", outputs, [-1]), DOUBLE, [])]
    results.append((nodes, INT64, []))
    names = free_names(["prediction", *["probabilities"] * bool(classes), "leaf"], taken)
    described = [
        helper.make_tensor_value_info(graph("Identity", value, result=name), kind, ["rows", *shape])
        for name, (value, kind, shape) in zip(names, results, strict=True)
    ]
    inputs = [
        helper.make_tensor_value_info(
            feature.name, STRING if feature.kind == "categorical" else DOUBLE, ["rows", 1]
        )
        for feature in columns
    ]
    proto = helper.make_model(
        graph.finish(inputs, described),
        opset_imports=_OPSETS,
        ir_version=_IR_VERSION,
        producer_name="treeserve",
    )
    facts = {"target": model.target.name, "classes": json.dumps(classes, ensure_ascii=False)}
    helper.set_model_props(proto, facts)
    return bytes(proto.SerializeToString())


def _labels(classes: tuple[Label, ...]) -> tuple[NDArray[Any], int]:
    labels = np.array(classes)
    if labels.dtype.kind in "bi":
        return labels, BOOL if labels.dtype.kind == "b" else INT64
    return np.array(list(map(str, classes)), object), STRING


def _best_class(g: Graph, probabilities: Value, model: Model) -> Value:
    costs = g("Mul", probabilities, model.class_weights)
    tied = g("Mul", g("ReduceMax", costs, [1]), 1 - TOLERANCE)
    places = np.arange(len(model.class_weights))
    first = g("Where", g("GreaterOrEqual", costs, tied), places, len(places) - 1)
    return g("ReduceMin", first, [1], keepdims=0)


class _Walk:
    """The twins of core's routing and outputs. `row` and `node` are vectors of one length."""

    def __init__(self, model: Model, g: Graph, used: tuple[int, ...]) -> None:
        self._model, self._tree, self._g = model, model.tree, g
        table = g("Concat", *map(self._encode, used), axis=1) if used else g.filled([1, 1], 0.0)
        self._cells = g("Reshape", table, [-1])
        self._width = max(1, len(used))
        self._size = g("Shape", table, end=1)
        self.rows = g.count_up(self._size)
        # Where each feature lies in a row of the table; the last entry serves leaves.
        self._place = np.zeros(len(model.features) + 1, np.int64)
        self._place[list(used)] = np.arange(len(used))

    def _encode(self, index: int) -> Value:
        g, feature = self._g, self._model.features[index]
        if feature.kind != "categorical":
            return feature.name
        levels = spellings(feature) | {"": -1}
        codes = g(
            "LabelEncoder",
            feature.name,
            domain=ML_DOMAIN,
            keys_strings=list(levels),
            values_int64s=list(levels.values()),
            default_int64=-1,
        )
        return g("Where", g("Less", codes, 0), np.nan, g("Cast", codes, to=DOUBLE))

    def _input(self, row: Value, place: Value) -> Value:
        g = self._g
        return g("Gather", self._cells, g("Add", g("Mul", row, self._width), place))

    def _branch(self, row: Value, node: Value) -> Value:
        """The branch that each row takes, or ALL_BRANCHES. At a leaf it is 0."""
        g, splits = self._g, self._tree.splits
        x = self._input(row, g("Gather", self._place[splits.feature], node))
        missing, otherwise = g("IsNaN", x), g("Gather", splits.missing_branch, node)
        thresholds = np.where(splits.kind == THRESHOLD, splits.threshold, np.inf)
        branch = g("Cast", g("Greater", x, g("Gather", thresholds, node)), to=INT64)
        if len(splits.map_level):
            by_level = g("Gather", splits.kind == CATEGORY, node)
            level = g("Where", g("And", by_level, g("Not", missing)), x, 0.0)
            owners = np.repeat(np.arange(self._tree.nodes), np.diff(splits.map_start))
            mapped = g(
                "LabelEncoder",
                g("Add", g("Mul", g("Cast", level, to=INT64), self._tree.nodes), node),
                domain=ML_DOMAIN,
                keys_int64s=(
                    splits.map_level.astype(np.int64) * self._tree.nodes + owners
                ).tolist(),
                values_int64s=splits.map_branch.tolist(),
                default_int64=-1,
            )
            missing = g("Or", missing, g("And", by_level, g("Less", mapped, 0)))
            branch = g("Where", by_level, mapped, branch)
        return g("Where", missing, otherwise, branch)

    def _first_child(self, node: Value) -> Value:
        """A leaf stands for its own child, so that a row which has arrived stays there."""
        tree = self._tree
        first = np.where(tree.is_leaf, np.arange(tree.nodes), tree.splits.first_child[:-1])
        return self._g("Gather", first, node)

    def route(self) -> Value:
        g = self._g

        def descend(_: Value, node: Value) -> tuple[Value, list[Value]]:
            branch = self._branch(self.rows, node)
            child = g("Add", self._first_child(node), branch)
            child = g("Where", g("Equal", branch, ALL_BRANCHES), node, child)
            return g.any(g("Greater", child, node)), [child]

        return g.loop(self._tree.depth, [(g.filled(self._size, 0), INT64)], descend)[0]

    def blend(self, nodes: Value) -> Value:
        """[rows, outputs], with each row shared among all the leaves that it reaches."""
        g, tree = self._g, self._tree
        parts = tree.weight / tree.weight[np.maximum(tree.splits.parents(), 0)]

        def descend(
            _: Value, row: Value, node: Value, share: Value, totals: Value
        ) -> tuple[Value, list[Value]]:
            ends = g("Gather", tree.is_leaf, node)
            done, leaf, kept = (g("Compress", v, ends, axis=0) for v in (row, node, share))
            added = g("Mul", self.outputs(done, leaf), g("Unsqueeze", kept, [1]))
            where = g("Expand", g("Unsqueeze", done, [1]), g("Shape", added))
            totals = g("ScatterElements", totals, where, added, axis=0, reduction="add")

            goes_on = g("Not", ends)
            row, node, share = (g("Compress", v, goes_on, axis=0) for v in (row, node, share))
            branch = self._branch(row, node)
            blended = g("Equal", branch, ALL_BRANCHES)
            copies = g("Where", blended, g("Gather", np.diff(tree.splits.first_child), node), 1)
            first = g("Add", self._first_child(node), g("Where", blended, 0, branch))
            owner, child = self._expand(first, copies)
            part = g("Where", g("Gather", blended, owner), g("Gather", parts, child), 1.0)
            share = g("Mul", g("Gather", share, owner), part)
            return g.any(goes_on), [g("Gather", row, owner), child, share, totals]

        totals = g.filled(g("Concat", self._size, [tree.value.shape[1]], axis=0), 0.0)
        shares = g.filled(self._size, 1.0)
        state = [(self.rows, INT64), (nodes, INT64), (shares, DOUBLE), (totals, DOUBLE)]
        return g.loop(tree.depth + 1, state, descend)[-1]

    def _expand(self, first: Value, counts: Value) -> tuple[Value, Value]:
        """For every item of several ranges, none empty: which range it is in, and the item."""
        g = self._g
        starts, total = g("CumSum", counts, 0, exclusive=1), g("ReduceSum", counts)
        marks = g("ScatterElements", g.filled(total, 0), starts, g.filled(g("Shape", starts), 1))
        owner = g("Sub", g("CumSum", marks, 0), 1)
        return owner, g("Add", g.count_up(total), g("Gather", g("Sub", first, starts), owner))

    def outputs(self, row: Value, leaf: Value) -> Value:
        """[entries, outputs]: what each leaf answers for its row."""
        g, formulas = self._g, self._tree.formulas
        if not self._tree.has_formulas:
            return g("Gather", self._tree.value, leaf)
        total = g("Gather", formulas.intercept, leaf)
        if len(formulas.level):
            total = self._add_terms(total, g("Unsqueeze", row, [1]), leaf)
        if formulas.link == SOFTMAX:
            return g("Softmax", total, axis=1)
        low, high = formulas.output_bounds.tolist()
        return g("Min", g("Max", g("Exp", total) if formulas.link == EXP else total, low), high)

    def _add_terms(self, intercepts: Value, row: Value, leaf: Value) -> Value:
        """Each turn adds one more term to every formula, in the order in which core adds them."""
        g, formulas, shape = self._g, self._tree.formulas, self._tree.value.shape
        lengths = np.diff(formulas.term_start).reshape(shape)
        start = g("Gather", formulas.term_start[:-1].reshape(shape), leaf)
        length = g("Gather", lengths, leaf)

        def add(turn: Value, total: Value) -> tuple[None, list[Value]]:
            exists = g("Less", turn, length)
            term = g("Where", exists, g("Add", start, turn), 0)
            feature, level = g("Gather", formulas.feature, term), g("Gather", formulas.level, term)
            x = self._input(row, g("Gather", self._place, feature))
            missing = g("IsNaN", x)
            low, high = (g("Gather", bound, feature) for bound in formulas.input_bounds.T)
            clipped = g("Min", g("Max", x, low), high)
            slope = g("Where", missing, g("Gather", formulas.stand_in, term), clipped)
            gap, matches = g("Equal", level, GAP), g("Equal", x, g("Cast", level, to=DOUBLE))
            holds = g("Or", g("And", gap, missing), g("And", g("Not", gap), matches))
            factor = g("Where", g("Equal", level, SLOPE), slope, g("Cast", holds, to=DOUBLE))
            value = g("Mul", g("Gather", formulas.coefficient, term), factor)
            return None, [g("Add", total, g("Where", exists, value, 0.0))]

        return g.loop(int(lengths[self._tree.is_leaf].max()), [(intercepts, DOUBLE)], add)[0]

"""The `explanation` of each prediction, in the user's own names and values."""

import math
from typing import Any, TypeAlias

import numpy as np

from core.arrays import Floats
from core.explain import Blend, attribute
from core.model import Model, Predictions
from core.table import Feature
from core.tree import SLOPE
from service.conditions import Condition, Paths
from service.phrases import Phrases, label_text, shown, spread, terms_of

Json: TypeAlias = dict[str, Any]

MOST_CATEGORIES = 20
"""A condition lists no more than this, or one wide column would swell every row's answer."""


def explain(model: Model, inputs: Floats, predictions: Predictions) -> list[Json]:
    """One explanation for each row of `inputs`, given what the model predicted for them."""
    base, contributions, blends = attribute(model, inputs, predictions)
    nodes, used = _Nodes(model), list(model.used_features)
    cells = {index: _cells(model.features[index], inputs[index]) for index in used}
    # Each row's columns that count, the largest contribution first.
    order = np.argsort(-np.abs(contributions[:, used]), axis=1, kind="stable")
    ranked = np.array(used, np.int64)[order]
    amounts = np.take_along_axis(contributions, ranked, axis=1)
    counts = np.count_nonzero(amounts, axis=1).tolist()

    def conditions(node: int, row: int) -> list[Json]:
        return [{**entry, "value": cells[index][row]} for index, entry in nodes.conditions(node)]

    def blend(reached: Blend, row: int) -> Json:
        largest = [
            {"leaf": leaf, "share": share, "conditions": conditions(leaf, row), **nodes.facts(leaf)}
            for leaf, share in reached.largest
        ]
        return {"leaves": reached.leaves, "largest": largest}

    explanations = []
    for row, (node, count) in enumerate(zip(predictions.nodes.tolist(), counts, strict=True)):
        terms = nodes.terms(node)
        parts = zip(ranked[row, :count].tolist(), amounts[row, :count].tolist(), strict=True)
        explanation = {
            "leaf": node,
            "conditions": conditions(node, row),
            **nodes.facts(node),
            "base": base.item(row),
            "contributions": [
                {**terms[index], "value": cells[index][row], "contribution": amount}
                for index, amount in parts
            ],
        }
        answer = predictions.values.item(row)
        if model.target.classes:
            explanation["class"] = model.target.classes[int(answer)]
        elif "formula" in explanation:
            explanation["clipped"] = answer in nodes.output_bounds
        if row in blends:
            explanation["blend"] = blend(blends[row], row)
        explanations.append(explanation)
    return explanations


def _cells(feature: Feature, values: Floats) -> list[Any]:
    if feature.kind == "numeric" and not np.isnan(values).any():
        return list(values.tolist())
    return [shown(feature, value) for value in values.tolist()]


class _Nodes:
    """What all rows at a node have in common, worked out once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._paths = Paths(model)
        self._phrases = Phrases(model, MOST_CATEGORIES)
        self._classes = list(map(label_text, model.target.classes))
        self._entries: dict[Condition, tuple[int, Json]] = {}
        self._conditions: dict[int, list[tuple[int, Json]]] = {}
        self._facts: dict[int, Json] = {}
        self._terms: dict[int, dict[int, Json]] = {}
        self._columns: dict[int, Json] = {
            index: {"column": model.features[index].name} for index in model.used_features
        }
        self.output_bounds = model.tree.formulas.output_bounds.tolist()

    def conditions(self, node: int) -> list[tuple[int, Json]]:
        if node not in self._conditions:
            self._conditions[node] = [
                self._entries.get(condition) or self._new_entry(condition)
                for condition in self._paths.to(node).values()
            ]
        return self._conditions[node]

    def facts(self, node: int) -> Json:
        if node not in self._facts:
            tree = self._model.tree
            facts: Json = {"rows": tree.rows.item(node), "weight": tree.weight.item(node)}
            if self._classes:
                shares = tree.value[node].tolist()
                facts["class_shares"] = dict(zip(self._classes, shares, strict=True))
            else:
                facts |= {"mean": tree.value.item(node), "spread": spread(tree, node)}
            if self._has_equation(node):
                facts["formula"] = " ".join(self._phrases.equation(node))
            self._facts[node] = facts
        return self._facts[node]

    def terms(self, node: int) -> dict[int, Json]:
        """How each column's contribution starts: its name, and its slope if it has one."""
        if not self._has_equation(node):
            return self._columns
        if node not in self._terms:
            terms = self._terms[node] = {}
            for index, level, coefficient, stand_in in terms_of(self._model.tree, node, 0):
                entry = terms.setdefault(index, self._columns[index].copy())
                if level == SLOPE:
                    reference = shown(self._model.features[index], stand_in)
                    entry |= {"coefficient": coefficient, "reference": reference}
        return self._terms[node]

    def _has_equation(self, node: int) -> bool:
        tree = self._model.tree
        return tree.has_formulas and not self._classes and tree.splits.feature.item(node) < 0

    def _new_entry(self, condition: Condition) -> tuple[int, Json]:
        index, above, at_most, levels, missing = condition
        feature = self._model.features[index]
        entry: Json = {"column": feature.name, "text": self._phrases.condition(condition)}
        if levels is None:
            if above > -math.inf:
                entry["above"] = shown(feature, above)
            if at_most < math.inf:
                entry["at_most"] = shown(feature, at_most)
        elif 0 < len(levels) <= MOST_CATEGORIES:
            entry["categories"] = [feature.levels[level] for level in sorted(levels)]
        entry["missing"] = missing
        self._entries[condition] = index, entry
        return index, entry

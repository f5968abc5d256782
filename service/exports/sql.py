"""One SELECT that scores a table where it lies."""

import math
import re
from collections import defaultdict
from itertools import groupby

from core.kernels import TOLERANCE
from core.model import Model
from core.outputs import choose_classes
from core.problems import InputError
from core.table import Feature, Label
from core.tree import EXP, GAP, SLOPE
from service.exports.dialects import Columns, Engine, chain
from service.exports.shared import blends, free_names, spellings
from service.exports.sql_tree import TreeSql
from service.phrases import label_text, terms_of

_TABLE_PART = r'"(?:[^"]|"")+"|[^".]+'
_EXP_RANGE = 700.0
"""PostgreSQL raises an error where exp() would overflow or round to zero."""


def to_sql(model: Model, engine: Engine, table: str) -> str:
    _check_names_differ(model, engine)
    query = _Query(model, engine)
    answers = query.class_answers() if model.target.classes else [query.number_answer()]
    wanted = ["prediction", "leaf"]
    wanted += [f"probability_{label_text(label)}" for label in model.target.classes]
    taken = [*(feature.name for feature in model.features), model.target.name]
    names = map(engine.name, free_names(wanted, taken, engine.key))
    results = dict(zip(names, [answers[0], query.tree.node(), *answers[1:]], strict=True))
    if sum(map(len, query.steps)) + len(results) > engine.most_columns:
        raise InputError(
            f"This model needs more than the {engine.most_columns} columns that {engine.title} "
            "allows in a query. Use dialect=duckdb, or format=onnx.",
            "dialect",
        )
    return engine.query(_table_name(table, engine), query.steps, results)


def _table_name(table: str, engine: Engine) -> str:
    """Dots part a schema from its table, except between double quotes."""
    if not table:
        raise InputError("`table` is empty. Name the table to score, or leave it out.", "table")
    if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART}))*", table):
        return engine.name(table)
    parts = re.findall(_TABLE_PART, table)
    return ".".join(
        engine.name(part[1:-1].replace('""', '"') if part[0] == '"' else part) for part in parts
    )


def _check_names_differ(model: Model, engine: Engine) -> None:
    alike = defaultdict(list)
    for feature in model.features:
        alike[engine.key(feature.name)].append(feature.name)
    for index in model.used_features:
        if len(names := alike[engine.key(model.features[index].name)]) > 1:
            raise InputError(
                f"{engine.title} cannot tell the columns {names[0]!r} and {names[1]!r} apart. "
                "Rename one and train again, or use another dialect.",
                "dialect",
            )


class _Query:
    """The steps from a table's columns to the model's answers."""

    def __init__(self, model: Model, engine: Engine) -> None:
        self._model, self._engine = model, engine
        self._inputs = {
            index: f"x{index}_{re.sub('[^a-z0-9]+', '_', model.features[index].name.lower())[:30]}"
            for index in model.used_features
        }
        self._clipped = dict(self._inputs)
        self.tree = TreeSql(model, engine, self._inputs)
        read = {name: self._read(model.features[index]) for index, name in self._inputs.items()}
        self.steps: list[Columns] = [read or {"no_input": "0"}]
        if model.tree.has_formulas:
            self._clip_inputs()

    def number_answer(self) -> str:
        tree, number = self._model.tree, self._engine.number
        if not tree.has_formulas:
            return self.tree.answer(lambda leaf: number(tree.value.item(leaf)))
        if blends(tree):
            return self.tree.answer(lambda leaf: self._link(self._formula(leaf, 0)))
        return self._link(self.tree.answer(lambda leaf: self._formula(leaf, 0)))

    def class_answers(self) -> list[str]:
        """The class, then each class's probability."""
        model, tree = self._model, self._model.tree
        labels = list(map(self._label, model.target.classes))
        if tree.has_formulas and not blends(tree):
            probabilities = self._softmax()
        else:
            probabilities = list(map(self._probability, range(len(labels))))
        if not tree.has_formulas and not blends(tree):
            chosen = choose_classes(tree.value, model.class_weights).tolist()
            return [self.tree.answer(lambda leaf: labels[chosen[leaf]]), *probabilities]
        probabilities = self._step("p", probabilities)
        costs = [
            name if weight == 1 else f"{name} * {self._engine.number(weight)}"
            for name, weight in zip(probabilities, model.class_weights.tolist(), strict=True)
        ]
        nearly = self._engine.number(1 - TOLERANCE)
        [tied] = self._step("tied", [f"{self._greatest(costs)} * {nearly}"])
        tests = (f"\n    WHEN {c} >= {tied} THEN {k}" for c, k in zip(costs, labels, strict=True))
        return [f"CASE{''.join(tests)} END", *probabilities]

    def _step(self, stem: str, expressions: list[str]) -> list[str]:
        self.steps.append({f"{stem}_{index}": text for index, text in enumerate(expressions)})
        return list(self.steps[-1])

    def _read(self, feature: Feature) -> str:
        engine, column = self._engine, f"source.{self._engine.name(feature.name)}"
        if feature.kind == "numeric":
            return engine.read_number(column, feature.name)
        if feature.kind == "date":
            return engine.read_date(column, feature.name)
        if not feature.levels:
            return "CAST(NULL AS TEXT)"
        text, known = f"CAST({column} AS TEXT)", spellings(feature)
        written = list(map(engine.text, known))
        own = written[: len(feature.levels)]
        others = zip(written[len(own) :], list(known.values())[len(own) :], strict=True)
        cases = "".join(f"\n    WHEN {text} = {other} THEN {own[level]}" for other, level in others)
        return f"CASE WHEN {text} IN ({', '.join(own)}) THEN {text}{cases} END"

    def _clip_inputs(self) -> None:
        step = {}
        for index, x in self._inputs.items():
            bounds = zip("<>", self._model.tree.formulas.input_bounds[index].tolist(), strict=True)
            limits = [(sign, self._engine.number(at)) for sign, at in bounds if math.isfinite(at)]
            if limits and self._model.features[index].kind != "categorical":
                cases = " ".join(f"WHEN {x} {sign} {limit} THEN {limit}" for sign, limit in limits)
                self._clipped[index] = f"{x}_clipped"
                step[f"{x}_clipped"] = f"CASE {cases} ELSE {x} END"
        if step:
            self.steps.append(step)

    def _formula(self, leaf: int, output: int) -> str:
        tree, number = self._model.tree, self._engine.number
        parts = [number(tree.formulas.intercept.item(leaf, output))]
        runs = groupby(terms_of(tree, leaf, output), lambda term: (term[0], min(term[1], 0)))
        for (feature, kind), terms in runs:
            x = self._inputs[feature]
            offsets: dict[int, float] = defaultdict(float)
            for _, level, coefficient, stand_in in terms:
                if kind == SLOPE:
                    known = f"COALESCE({self._clipped[feature]}, {number(stand_in)})"
                    parts.append(f"{number(coefficient)} * {known}")
                elif kind == GAP:
                    parts.append(f"CASE WHEN {x} IS NULL THEN {number(coefficient)} ELSE 0 END")
                else:
                    offsets[level] += coefficient
            if offsets:
                texts = self.tree.levels[feature]
                cases = (f"WHEN {texts[level]} THEN {number(by)}" for level, by in offsets.items())
                parts.append(f"CASE {x} {' '.join(cases)} ELSE 0 END")
        return chain(" + ", parts)

    def _link(self, total: str) -> str:
        engine, formulas = self._engine, self._model.tree.formulas
        low, high = formulas.output_bounds.tolist()
        if formulas.link == EXP:
            total = self._exp(total, capped=high < math.exp(_EXP_RANGE))
        if math.isfinite(low):
            total = f"{engine.greatest}({total}, {engine.number(low)})"
        return f"{engine.least}({total}, {engine.number(high)})" if math.isfinite(high) else total

    def _exp(self, power: str, capped: bool = False) -> str:
        if capped:
            power = f"{self._engine.least}({power}, {_EXP_RANGE:g})"
        return f"exp({self._engine.greatest}({power}, {-_EXP_RANGE:g}))"

    def _probability(self, output: int) -> str:
        tree = self._model.tree

        def of_leaf(leaf: int) -> str:
            if not tree.has_formulas:
                return self._engine.number(tree.value.item(leaf, output))
            scores = [self._formula(leaf, other) for other in range(tree.value.shape[1])]
            odds = [self._exp(f"{score} - ({scores[output]})", capped=True) for score in scores]
            return f"1.0 / ({chain(' + ', odds)})"

        return self.tree.answer(of_leaf)

    def _softmax(self) -> list[str]:
        def score(output: int) -> str:
            return self.tree.answer(lambda leaf: self._formula(leaf, output))

        scores = self._step("score", list(map(score, range(len(self._model.target.classes)))))
        [top] = self._step("top", [self._greatest(scores)])
        odds = self._step("odds", [self._exp(f"{name} - {top}") for name in scores])
        [total] = self._step("total", [chain(" + ", odds)])
        return [f"{name} / {total}" for name in odds]

    def _greatest(self, parts: list[str]) -> str:
        # SQLite's max() takes up to 127 arguments, and with just one it is an aggregate.
        while len(parts) > 1:
            groups = (parts[start : start + 100] for start in range(0, len(parts), 100))
            parts = [
                f"{self._engine.greatest}({', '.join(group)})" if group[1:] else group[0]
                for group in groups
            ]
        return parts[0]

    def _label(self, label: Label) -> str:
        return self._engine.text(label) if isinstance(label, str) else str(label).upper()

"""A model's values, conditions and formulas in words, for explanations, rules and drawings."""

import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from core.model import Model
from core.table import Feature, Label
from core.tree import EXP, GAP, SLOPE, Tree
from service.conditions import Condition

_EPOCH = datetime(1970, 1, 1)
_PLAIN = re.compile(r"\w(?:[\w .%/()-]*[\w.%)])?")
_RESERVED = re.compile(r"\b(?:missing|and|or|not)\b", re.IGNORECASE)


class Term(NamedTuple):
    feature: int
    level: int
    coefficient: float
    stand_in: float


def terms_of(tree: Tree, node: int, output: int) -> Iterator[Term]:
    formulas, formula = tree.formulas, node * tree.value.shape[1] + output
    span = slice(formulas.term_start[formula], formulas.term_start[formula + 1])
    parts = formulas.feature, formulas.level, formulas.coefficient, formulas.stand_in
    return map(Term, *(part[span].tolist() for part in parts))


def spread(tree: Tree, node: int) -> float:
    """The root mean squared error of a regression node on its training rows."""
    return math.sqrt(max(tree.error.item(node), 0.0) / tree.weight.item(node))


def label_text(label: Label) -> str:
    return json.dumps(label) if isinstance(label, bool) else str(label)


def word(label: Label) -> str:
    """A name or category, in quotes where it could be mistaken for part of the sentence."""
    text = label_text(label)
    if not isinstance(label, str) or (_PLAIN.fullmatch(text) and not _RESERVED.search(text)):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def exact(number: float) -> str:
    return repr(number).removesuffix(".0")


def rounded(number: float) -> str:
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.5g}"


def shown(feature: Feature, value: float) -> Label | float | None:
    """An input as the user knows it."""
    if value != value:
        return None
    if feature.kind == "categorical":
        return feature.levels[int(value)]
    if feature.kind == "date":
        try:
            return (_EPOCH + timedelta(seconds=value)).isoformat().removesuffix("T00:00:00")
        except OverflowError:
            pass
    return value


def value_text(feature: Feature, value: float) -> str:
    known = shown(feature, value)
    return known if isinstance(known, str) else exact(value)


class Phrases:
    """Words for one model. With `most`, longer lists of categories are cut short."""

    def __init__(self, model: Model, most: int | None = None) -> None:
        self._model = model
        self._most = most
        self._names: dict[int, str] = {}
        self._levels: dict[int, list[str]] = {}

    def name(self, feature: int) -> str:
        if feature not in self._names:
            self._names[feature] = word(self._model.features[feature].name)
        return self._names[feature]

    def levels(self, feature: int) -> list[str]:
        if feature not in self._levels:
            self._levels[feature] = list(map(word, self._model.features[feature].levels))
        return self._levels[feature]

    def condition(self, condition: Condition) -> str:
        index, above, at_most, levels, missing = condition
        feature, name = self._model.features[index], self.name(index)
        if levels is not None:
            return f"{name} {self._membership(index, levels, missing)}"
        if above == -math.inf and at_most == math.inf:
            return f"{name} is {'anything' if missing else 'not missing'}"
        if above == -math.inf:
            text = f"{name} <= {value_text(feature, at_most)}"
        elif at_most == math.inf:
            text = f"{name} > {value_text(feature, above)}"
        else:
            text = f"{value_text(feature, above)} < {name} <= {value_text(feature, at_most)}"
        return f"{text} or missing" if missing else text

    def formula(self, node: int, output: int, number: Callable[[float], str] = exact) -> list[str]:
        """The intercept, then each term with its sign."""
        tree = self._model.tree
        parts = [number(tree.formulas.intercept.item(node, output))]
        for feature, level, coefficient, _ in terms_of(tree, node, output):
            factor = self.name(feature)
            if level != SLOPE:
                factor = (
                    f"[{factor} is {'missing' if level == GAP else self.levels(feature)[level]}]"
                )
            parts.append(f"{'-' if coefficient < 0 else '+'} {number(abs(coefficient))} * {factor}")
        return parts

    def equation(self, node: int, number: Callable[[float], str] = exact) -> list[str]:
        """What a regression node predicts, in the pieces of `formula`."""
        tree, target = self._model.tree, word(self._model.target.name)
        if not tree.has_formulas:
            return [f"{target} = {number(tree.value.item(node))}"]
        intercept, *terms = self.formula(node, 0, number)
        left = f"log({target})" if tree.formulas.link == EXP else target
        return [f"{left} = {intercept}", *terms]

    def support(self, node: int) -> str:
        """How many training rows reached a node, and how much they differ."""
        tree, classes = self._model.tree, self._model.target.classes
        rows = tree.rows.item(node)
        count = f"{rounded(rows)} {'row' if rows == 1 else 'rows'}"
        if not classes:
            return f"{count}, spread {rounded(spread(tree, node))}"
        shares = tree.value[node].tolist()
        order = sorted((k for k, share in enumerate(shares) if share), key=lambda k: -shares[k])
        return f"{count}, " + self._list([f"{word(classes[k])} {shares[k]:.1%}" for k in order])

    def _membership(self, feature: int, levels: frozenset[int], missing: bool) -> str:
        if not levels:
            return "is missing" if missing else "has no value that fits"
        words = self.levels(feature)
        if missing and len(words) > len(levels) > max(4, len(words) // 2):
            others = [text for level, text in enumerate(words) if level not in levels]
            return f"is not in {{{self._list(others)}}}"
        listed = self._list([words[level] for level in sorted(levels)])
        text = f"is {listed}" if len(levels) == 1 else f"is in {{{listed}}}"
        return f"{text} or missing" if missing else text

    def _list(self, words: list[str]) -> str:
        if self._most is None or len(words) <= self._most:
            return ", ".join(words)
        return f"{', '.join(words[: self._most])} and {len(words) - self._most} more"

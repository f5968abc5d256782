"""One IF ... THEN rule for each leaf. Every number that decides a prediction is given in full."""

import math
from collections.abc import Iterator
from functools import cache

from core.model import Model
from core.outputs import choose_classes
from core.tree import SLOPE
from service.conditions import Condition, Paths
from service.exports.shared import Budget, blends, depth_first
from service.phrases import Phrases, exact, terms_of, value_text, word


def to_rules(model: Model) -> str:
    tree, phrases, paths, budget = model.tree, Phrases(model), Paths(model), Budget()
    classes, is_leaf = model.target.classes, tree.is_leaf
    chosen = choose_classes(tree.value, model.class_weights).tolist() if classes else []

    @cache
    def clause(condition: Condition) -> str:
        return phrases.condition(condition)

    blocks = ["\n".join(f"# {note}" for note in _notes(model, phrases))]
    for leaf in (node for node in depth_first(tree) if is_leaf[node]):
        tests = "\n AND ".join(map(clause, paths.to(leaf).values()))
        if tree.has_formulas:
            answer = "\n     ".join(_formulas(model, phrases, leaf))
        elif classes:
            answer = f"{word(model.target.name)} = {word(classes[chosen[leaf]])}"
        else:
            answer = phrases.equation(leaf)[0]
        rule = f"  IF {tests}\nTHEN {answer}" if tests else f"ALWAYS {answer}"
        blocks.append(budget.spend(f"# Leaf {leaf}: {phrases.support(leaf)}\n{rule}"))
    return "\n\n".join(blocks) + "\n"


def _formulas(model: Model, phrases: Phrases, leaf: int) -> Iterator[str]:
    for output, label in enumerate(model.target.classes or [""]):
        if model.target.classes:
            first, *terms = phrases.formula(leaf, output)
            first = f"score({word(label)}) = {first}"
        else:
            first, *terms = phrases.equation(leaf)
        yield first
        for text, term in zip(terms, terms_of(model.tree, leaf, output), strict=True):
            if term.level == SLOPE:
                text += f" ({value_text(model.features[term.feature], term.stand_in)} if missing)"
            yield f"  {text}"


def _notes(model: Model, phrases: Phrases) -> Iterator[str]:
    tree, target = model.tree, model.target
    kinds = {model.features[index].kind for index in model.used_features}
    count = f"{tree.leaves} {'rule' if tree.leaves == 1 else 'rules'}"
    yield f"{count} for {word(target.name)}, learned by {model.algorithm}."
    if "categorical" in kinds:
        yield "A category that training never saw counts as missing."
    if blends(tree):
        yield "A row that meets no rule, for want of a value, goes down every branch of that split."
        yield "It gets the mean of their answers, weighted by the training weight of each branch."
    if len(set(target.class_weights)) > 1:
        costs = zip(target.classes, target.class_weights, strict=True)
        listed = ", ".join(f"{word(label)} {exact(float(cost))}" for label, cost in costs)
        yield f"The class with the largest probability times weight is chosen: {listed}."
    if not tree.has_formulas:
        return
    yield "[...] is 1 where it holds, and otherwise 0."
    if target.classes:
        yield "A class's probability is exp(its score) over the sum of exp(score) for all classes."
    if "date" in kinds:
        yield "In a formula, a date counts as its seconds since 1970."
    for index in model.used_features:
        feature, bounds = model.features[index], tree.formulas.input_bounds[index].tolist()
        if feature.kind != "categorical" and any(map(math.isfinite, bounds)):
            low, high = (value_text(feature, bound) for bound in bounds)
            yield f"In a formula, {phrases.name(index)} is kept between {low} and {high}."
    low, high = tree.formulas.output_bounds.tolist()
    if not target.classes and (math.isfinite(low) or math.isfinite(high)):
        yield f"The prediction is kept between {exact(low)} and {exact(high)}."

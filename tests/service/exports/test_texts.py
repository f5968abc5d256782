"""The rules and the drawing."""

import json
import math
import re
import shutil
import subprocess
from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import pytest

from core.problems import InputError
from core.table import Feature
from service.exports import FORMATS, export, shared
from tests.random_models import FEATURES, KINDS, random_inputs, random_model, stump

PLAIN = dict.fromkeys(KINDS[0], False)
WORD = r'"(?:[^"\\]|\\.)*"|[^",{}]+'


def text_of(model, format):
    return export(model, format).content.decode()


def read_word(word):
    return json.loads(word) if word.startswith('"') else word


def read_number(text):
    if re.match(r"\d{4}-", text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    return float(text)


def meets(clause, row):
    """A reader's understanding of one line of a rule."""
    clause, or_missing = re.fullmatch("(.*?)( or missing)?", clause).groups()
    if found := re.fullmatch(rf"(?:(\S+) < )?({WORD}) (<=|>) (\S+)", clause):
        low, name, sign, bound = found.groups()
        if (x := row[read_word(name)]) is None:
            return bool(or_missing)
        return x > read_number(low or "-inf") and (x <= read_number(bound)) == (sign == "<=")
    if clause.endswith("has no value that fits"):
        return False
    name, negated, listed = re.fullmatch(rf"({WORD}) is (not )?(?:in )?(.*)", clause).groups()
    x = row[read_word(name)]
    if listed == "missing":
        return (x is None) != bool(negated)
    if x is None:
        return bool(or_missing or negated)
    words = [read_word(word) for word in re.findall(rf"(?:^{{?|, )({WORD})", listed)]
    return (x in words) != bool(negated)


def cell(feature, value):
    if math.isnan(value) or not feature.levels:
        return None if math.isnan(value) else value
    label = feature.levels[int(value)]
    return label if isinstance(label, str) else json.dumps(label)


@pytest.mark.parametrize("seed", range(6))
def test_each_row_meets_the_one_rule_that_gives_its_prediction(seed):
    model = random_model(seed, **PLAIN, leaves=30)
    rules = re.findall(r"# Leaf (\d+).*\n  IF ((?:.*\n)+?)THEN y = (.*)", text_of(model, "rules"))
    assert len(rules) == model.tree.leaves
    inputs = random_inputs(model, seed, rows=60)
    predictions = model.predict(inputs)
    for values, node, value in zip(inputs.T, predictions.nodes, predictions.values, strict=True):
        row = {f.name: cell(f, x) for f, x in zip(FEATURES, values, strict=True)}
        met = [
            (int(leaf), float(answer))
            for leaf, tests, answer in rules
            if all(meets(clause, row) for clause in tests.strip().split("\n AND "))
        ]
        assert met == [(node, value)]


def test_rules_in_full():
    model = stump(Feature("area", "numeric"), 90.5, (100.0, 300.25), name="price")
    assert text_of(model, "rules") == (
        "# 2 rules for price, learned by cart.\n\n"
        "# Leaf 1: 2 rows, spread 1\n  IF area <= 90.5\nTHEN price = 100\n\n"
        "# Leaf 2: 2 rows, spread 1\n  IF area > 90.5 or missing\nTHEN price = 300.25\n"
    )


@pytest.mark.parametrize("classes", [False, True])
def test_rules_hold_every_number_of_the_formulas(classes):
    model = random_model(1, classes=classes, formulas=True, blends=False, leaves=1)
    text, formulas = text_of(model, "rules"), model.tree.formulas
    for number in np.append(formulas.intercept, formulas.coefficient).tolist():
        assert repr(abs(number)) in text
    assert ("ALWAYS score(false) = " if classes else "ALWAYS log(y) = ") in text


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "+".join(filter(kind.get, kind)))
def test_dot_draws_every_node_and_keeps_names_as_text(kind):
    model = random_model(3, **kind, leaves=40)
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=export(model, "dot").content, capture_output=True
    )
    assert (drawn.returncode, drawn.stderr) == (0, b"")
    svg = ElementTree.fromstring(drawn.stdout)
    kinds = [group.get("class") for group in svg.iterfind(".//{*}g")]
    assert (kinds.count("node"), kinds.count("edge")) == (model.tree.nodes, model.tree.nodes - 1)
    texts = "\n".join(text.text for text in svg.iterfind(".//{*}text"))
    for expected in ('"\\"; drop table"', '"<b>&amp;"', '"a\\\\"', "速度"):
        assert expected in texts


@pytest.mark.parametrize("format", FORMATS)
def test_depth_is_no_obstacle(format):
    model = random_model(0, **PLAIN, leaves=1500, features=FEATURES[:1], shape="chain")
    assert 1500 * 8 < len(export(model, format).content) < 1500 * 400


@pytest.mark.parametrize("format", ["rules", "sql"])
def test_an_enormous_text_is_refused(format, monkeypatch):
    monkeypatch.setattr(shared, "MOST_CHARACTERS", 500)
    with pytest.raises(InputError, match="longer than 500 characters"):
        export(random_model(0, **PLAIN), format)


@pytest.mark.parametrize("option", ["dialect", "table"])
def test_an_option_of_another_format_is_refused(option):
    with pytest.raises(InputError, match="only to format=sql") as refusal:
        export(random_model(0, **PLAIN), "dot", **{option: "sqlite"})
    assert refusal.value.field == option

"""What is particular to tables in a database."""

import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from core.problems import InputError
from core.table import Feature
from service.exports import export
from service.exports.dialects import ENGINES
from tests.random_models import DAY, FEATURES, random_inputs, random_model, stump
from tests.service.exports.runners import Database, assert_same_answers, typed_columns

X = Feature("x", "numeric")


def test_literals_keep_every_bit(database):
    rng, engine = np.random.default_rng(0), ENGINES[database.dialect]
    any_bits = rng.integers(0, 0x7FF0 << 48, 500).view(np.float64) * rng.choice([-1, 1], 500)
    numbers = np.concatenate([any_bits, rng.normal(size=250), rng.normal(size=250).round(4)])
    for spell in (engine.number, engine.threshold):
        row = database.query(f"SELECT {', '.join(map(spell, numbers.tolist()))}")
        assert [cells[0] for _, cells in row] == numbers.tolist()


@pytest.mark.parametrize(
    ("option", "created"),
    [
        ("Big sales", '"Big sales"'),
        ('"a.b"', '"a.b"'),
        ('"; drop x', '"""; drop x"'),
        ("step_1",) * 2,
    ],
)
def test_table_names(database, option, created):
    database.load({"x": (float, [1.0, 3.0])}, created)
    assert dict(database.score(stump(X, 2.0), table=option))["prediction"] == [0, 1]


def test_a_table_in_a_schema(database):
    database.load({"x": (float, [1.0])})
    schema = "public" if database.dialect == "postgresql" else "main"
    assert dict(database.score(stump(X, 2.0), table=f"{schema}.data"))["leaf"] == [1]


def test_a_column_that_the_table_lacks_is_an_error(database):
    database.load({"other": (float, [1.0])})
    with pytest.raises(Exception, match="x"):
        database.score(stump(X, 2.0))


def test_results_step_aside_for_the_models_own_columns(database):
    database.load({"leaf": (float, [1.0])})
    result = database.score(stump(replace(X, name="leaf"), 2.0, name="prediction"))
    assert result == [("leaf", [1]), ("treeserve_prediction", [0]), ("treeserve_leaf", [1])]


def test_other_columns_are_never_mistaken_for_the_querys_own(database):
    model = random_model(0, classes=True, formulas=True, blends=False)
    inputs = random_inputs(model, 0, rows=20)
    stale = ["prediction", "leaf", "probability_yes", "p_0", "score_0", "x0_a_b", "value", "scored"]
    database.load(typed_columns(model, inputs) | dict.fromkeys(stale, (float, [9.0] * 20)))
    *_, (_, leaves), _, (_, yes) = database.score(model)
    assert leaves == model.predict(inputs).nodes.tolist()
    np.testing.assert_allclose(yes, model.predict(inputs).outputs[:, 1])


@pytest.mark.parametrize("declared", ["integer", "numeric(9, 2)", "real", "text"])
def test_a_number_in_any_type_of_column(database, declared):
    database.connection.execute("DROP TABLE IF EXISTS data")
    database.connection.execute(f"CREATE TABLE data (x {declared})")
    database.connection.execute("INSERT INTO data VALUES (9), (10), (NULL)")
    assert dict(database.score(stump(X, 9.5)))["prediction"] == [0, 1, 1]


def test_nan_is_missing(database):
    model = stump(X, 2.0)
    model.tree.splits.missing_branch[0] = 0
    database.load({"x": (float, [np.nan, 3.0])})
    assert dict(database.score(model))["prediction"] == [0, 1]


def test_whole_number_categories_in_a_column_of_floats(database):
    model = random_model(1, classes=False, formulas=False, blends=False, features=FEATURES[4:5])
    database.load({"=1+1": (float, [-1.0, 2.0, 30.0, 400.0])})
    expected = model.predict(np.array([[0.0, 1, 2, 3]])).nodes.tolist()
    assert dict(database.score(model))["leaf"] == expected


def test_dates_do_not_depend_on_the_sessions_time_zone(database):
    if database.dialect != "sqlite":
        database.connection.execute("SET TIME ZONE 'Asia/Tokyo'")
    for declared, left, right in [
        ("date", "2024-03-04", "2024-03-05"),
        ("timestamp", "2024-03-04 00:00:00", "2024-03-04 00:00:00.25"),
        ("timestamptz", "2024-03-04 02:00:00+02:00", "2024-03-03 23:00:01-01:00"),
    ]:
        database.connection.execute("DROP TABLE IF EXISTS data")
        database.connection.execute(f"CREATE TABLE data (x {declared})")
        database.connection.execute(f"INSERT INTO data VALUES ('{left}'), ('{right}')")
        query = export(stump(Feature("x", "date"), 19786 * DAY), "sql", dialect=database.dialect)
        assert database.query(f"SELECT leaf FROM ({query.content.decode()}) q") == [
            ("leaf", [1, 2])
        ]


@pytest.mark.parametrize(("kind", "cell"), [("numeric", "12 m"), ("date", "03/04/2024")])
def test_sqlite_refuses_text_that_it_cannot_read(kind, cell):
    database, model = Database("sqlite"), stump(Feature("x", kind), 2.0)
    database.load({"x": (str, [""])})
    assert dict(database.score(model))["leaf"] == [2]
    database.load({"x": (str, [cell])})
    with pytest.raises(sqlite3.OperationalError, match=f"Column x is not .*: {cell}"):
        database.score(model)


def test_names_that_an_engine_cannot_tell_apart_are_refused(database):
    names = ["x" * 70 + end for end in "ab"] if database.dialect == "postgresql" else "xX"
    features = tuple(replace(X, name=name) for name in names)
    with pytest.raises(InputError, match="cannot tell the columns"):
        database.score(replace(stump(X, 2.0), features=features))


def test_a_formula_with_so_many_terms_that_they_are_grouped(database):
    features = tuple(Feature(f"x{index}", "numeric", range=(-3, 3)) for index in range(200))
    model = random_model(0, classes=False, formulas=True, blends=False, leaves=1, features=features)
    assert_same_answers(database, model, random_inputs(model, 0, rows=5))


def test_a_nul_character_is_refused():
    with pytest.raises(InputError, match="NUL"):
        export(stump(replace(X, name="a\0b"), 2.0), "sql")

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.dataset import prepare
from core.folds import hold_out, make_folds
from core.options import Options
from core.problems import InputError
from tests.core.strategies import seeds
from tests.core.tables import column, table, train_on


@given(seeds, st.booleans(), st.booleans())
def test_groups_stay_together_and_only_earlier_rows_teach(seed, grouped, timed):
    random = np.random.RandomState(seed)
    groups, times = random.randint(12, size=90), random.randint(20, size=90)
    roles = {"group": groups if grouped else None, "time": times if timed else None}
    dataset = prepare(table({"x": range(90)}, random.rand(90), **roles), Options())
    folds = make_folds(dataset, 5, seed)
    for grows, scores in (*folds, hold_out(dataset, 0.3, seed)):
        assert grows.any() and len(scores) and not grows[scores].any()
        assert not grouped or not set(groups[grows]) & set(groups[scores])
        assert not timed or times[grows].max() < times[scores].min()
    scored = np.concatenate([fold.scores for fold in folds])
    assert len(set(scored)) == len(scored)
    assert timed or len(scored) == 90


def test_folds_and_hold_outs_keep_the_classes_in_proportion():
    dataset = prepare(table({"x": range(100)}, ["rare"] * 10 + ["usual"] * 90), Options())
    for fold in *make_folds(dataset, 5, 7), hold_out(dataset, 0.2, 7):
        assert (len(fold.scores), (fold.scores < 10).sum()) == (20, 2)


def test_groups_expose_a_tree_that_only_recognises_its_subjects():
    random = np.random.RandomState(0)
    subject = np.arange(60).repeat(10)
    data = table({"trait": random.rand(60)[subject]}, random.normal(size=60)[subject])
    assert train_on(data).report.metrics["cross_validation"]["r2"] > 0.9
    grouped = train_on(replace(data, group=column("subject", subject))).report
    assert grouped.metrics["cross_validation"]["r2"] < 0.1


@pytest.mark.parametrize("role", ["group", "time"])
def test_a_single_group_or_moment_is_refused(role):
    with pytest.raises(InputError, match="too few distinct") as refusal:
        train_on(table({"x": range(30)}, np.arange(30) / 7, **{role: [1] * 30}))
    assert refusal.value.field == role

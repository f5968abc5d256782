import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import twins
from tests.core.strategies import random_table, seeds, smooth_table
from tests.core.tables import UNPRUNED, encode, train_on


@given(seeds, st.sampled_from([("cart", 0), ("cart", 3), ("id3", 3), ("c45", 2)]))
def test_predictions_equal_a_plain_walk(seed, learner):
    algorithm, classes = learner
    data, random = random_table(seed, classes, rows=60), np.random.RandomState(seed)
    model = train_on(data, algorithm=algorithm, **UNPRUNED).model
    # Shuffled columns bring categories to nodes that never saw them.
    inputs = np.array([random.permutation(values) for values in encode(model, data)])
    inputs[random.rand(*inputs.shape) < random.choice([0, 0.2])] = np.nan
    shares, tree = twins.membership(model.tree, inputs), model.tree
    predictions = model.predict(inputs)
    assert predictions.outputs == pytest.approx(shares[tree.is_leaf].T @ tree.value[tree.is_leaf])
    assert predictions.nodes.tolist() == [np.flatnonzero(row == 1)[-1] for row in shares.T]


@pytest.mark.parametrize("gaps", [0, 0.001])
def test_a_row_gets_the_same_bits_alone_and_in_a_large_batch(gaps):
    model = train_on(smooth_table(0, 2000), **UNPRUNED).model
    random = np.random.RandomState(1)
    inputs = random.rand(5, 70_001) / 20
    inputs[random.rand(*inputs.shape) < gaps] = np.nan
    together = model.predict(inputs).values
    for row in (*range(0, 70_000, 97), 70_000, *np.flatnonzero(np.isnan(inputs[0]))):
        assert model.predict(inputs[:, row : row + 1].copy()).values[0] == together[row]


def test_no_rows_give_no_predictions():
    model = train_on(smooth_table(0, 50, classes=2)).model
    assert model.predict(np.empty((5, 0))).values.tolist() == []

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from core.sorting import MISSING_RANK, POSITION, sorted_entries
from tests.core.strategies import seeds


def check(values):
    entries = sorted_entries(np.array([values]))[0]
    order, ranks = entries & POSITION, entries >> 32
    assert order.tolist() == np.argsort(values, kind="stable").tolist()
    ordered = np.array(values)[order]
    assert ((ranks == MISSING_RANK) == np.isnan(ordered)).all()
    known = ~np.isnan(ordered)
    assert ((np.diff(ranks[known]) > 0) == (ordered[known][1:] > ordered[known][:-1])).all()


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=50))
def test_any_floats_sort_as_numpy_sorts_them(values):
    check([*values, 0.0, -0.0, *values[:3]])


@given(seeds, st.sampled_from([1.0, -1.7e9, 1e-300]))
def test_values_that_differ_only_in_their_last_bits_keep_their_order(seed, centre):
    steps = np.random.RandomState(seed).randint(-900, 900, 3000)
    check(centre + steps * np.spacing(centre))

"""Small random tables, rich in ties, gaps, categories and weights."""

import numpy as np
from hypothesis import strategies as st

from tests.core.tables import table

seeds = st.integers(0, 2**32 - 1)


def random_table(seed, classes, rows=None, weighted=None):
    """`classes` is 0 for regression."""
    random = np.random.RandomState(seed)
    rows = rows or random.randint(2, 40)

    def feature():
        distinct = random.choice([2, 3, 6, 1000])
        values = random.randint(distinct, size=rows).tolist()
        if distinct < 1000 and random.rand() < 0.5:
            values = ["abcdef"[value] for value in values]
        gaps = random.rand(rows) < random.choice([0, 0, 0.25])
        return [None if gap else value for gap, value in zip(gaps, values, strict=True)]

    features = {f"x{index}": feature() for index in range(random.randint(1, 5))}
    if classes:
        target = [f"c{label}" for label in random.randint(classes, size=rows)]
    else:
        target = random.randint(random.choice([3, 1000]), size=rows) / 10 + 0.05
    weighted = random.rand() < 0.4 if weighted is None else weighted
    return table(features, target, weight=random.choice([0.5, 1, 3.1], rows) if weighted else None)


def smooth_table(seed, rows, columns=5, classes=0):
    """Continuous columns with no ties, of which the first three matter."""
    random = np.random.RandomState(seed)
    x = random.permutation(rows * columns).reshape(columns, rows) / 2**20 * 4
    unit = x / x.max()
    y = np.sin(6 * unit[0]) + unit[1] * unit[2] * 2 + random.normal(0, 0.3, rows)
    if classes:
        cuts = np.quantile(y, np.arange(1, classes) / classes)
        y = [f"c{label}" for label in np.searchsorted(cuts, y)]
    return table({f"x{index}": values for index, values in enumerate(x)}, y)

"""How much a tree with formulas leans on each feature. Its splits alone tell only a part."""

import numpy as np

from core.arrays import Floats
from core.outputs import outputs_at
from core.routing import route
from core.table import Sample
from core.tree import Tree

_MOST_ROWS, _FEWEST_ROWS = 2000, 50
_WORK = 50_000_000


def shuffling_importances(tree: Tree, sample: Sample) -> Floats:
    """The squared change in the outputs when a feature's values are shuffled among the rows."""
    features, rows = sample.inputs.shape
    count = min(max(_WORK // features**2, _FEWEST_ROWS), _MOST_ROWS)
    # A short table repeats, so that each of its rows meets several others.
    chosen, donors = np.random.RandomState(0).randint(rows, size=(2, count))
    inputs, weights = sample.inputs.take(chosen, axis=1), sample.weights[chosen]
    usual = outputs_at(tree, inputs, route(tree, inputs))
    changes = np.zeros(features)
    for feature, values in enumerate(sample.inputs):
        inputs[feature] = values[donors]
        outputs = outputs_at(tree, inputs, route(tree, inputs))
        # A line that is thrown far outside its rows must not drown out the rest.
        change = np.nan_to_num(np.clip(outputs, usual.min(), usual.max()) - usual)
        changes[feature] = np.einsum("n,no,no->", weights, change, change)
        inputs[feature] = values[chosen]
    return changes

"""How much a tree leans on each feature, in shares that add up to 1."""

import numpy as np

from core.arrays import Floats
from core.model import Model
from core.outputs import outputs_at
from core.routing import route
from core.table import Sample
from core.tree import Tree

_MOST_ROWS, _FEWEST_ROWS = 2000, 50
_WORK = 50_000_000


def importances_of(model: Model, sample: Sample) -> tuple[float, ...]:
    """By the splits' gains; but of a tree with formulas, those tell only a part."""
    return _shares(_shuffled(model.tree, sample) if model.tree.has_formulas else _gains(model))


def importances_after_pruning(model: Model, earlier: tuple[float, ...]) -> tuple[float, ...]:
    """Shuffling needs the training rows, so a tree with formulas keeps its earlier figures."""
    if not model.tree.has_formulas:
        return _shares(_gains(model))
    return _shares(np.isin(np.arange(len(earlier)), model.used_features) * np.array(earlier))


def _shares(amounts: Floats) -> tuple[float, ...]:
    return tuple((amounts / (amounts.sum() or 1)).tolist())


def _gains(model: Model) -> Floats:
    splits = ~model.tree.is_leaf
    features, gains = model.tree.splits.feature[splits], model.tree.gains()[splits]
    return np.bincount(features, gains, len(model.features)).astype(np.float64)


def _shuffled(tree: Tree, sample: Sample) -> Floats:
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

"""What a node's classes cost. `totals` is [nodes, classes]: row weight times class weight."""

import numpy as np

from core.arrays import Floats


def misclassified(totals: Floats) -> Floats:
    others = totals.copy()
    others[np.arange(len(totals)), totals.argmax(axis=1)] = 0
    errors: Floats = np.einsum("nc->n", others)
    return errors


def gini(totals: Floats) -> Floats:
    """Weight times the Gini index."""
    weight = totals.sum(axis=1)
    summed: Floats = np.einsum("nc,nc->n", totals, weight[:, None] - totals) / weight
    return summed


def entropy(totals: Floats) -> Floats:
    """Weight times the entropy in bits."""
    shares = totals / totals.sum(axis=1, keepdims=True)
    summed: Floats = 0.0 - np.einsum("nc,nc->n", totals, np.log2(shares, shares, where=shares > 0))
    return summed

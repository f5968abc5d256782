"""A tree with the names and types that give it meaning."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.options import Algorithm, Task
from core.outputs import choose_classes, outputs_at
from core.problems import InputError
from core.routing import Router, route
from core.table import Feature, Target
from core.tree import Tree


class Predictions(NamedTuple):
    values: Floats | Longs
    """Numbers, or indices into the target's classes."""
    outputs: Floats
    """[rows, outputs]: the class probabilities, or the numbers again."""
    nodes: Ints
    """Each row's leaf, or the split that sent it down all branches."""


@dataclass(frozen=True, eq=False)
class Model:
    algorithm: Algorithm
    features: tuple[Feature, ...]
    target: Target
    tree: Tree

    @property
    def task(self) -> Task:
        return "classification" if self.target.classes else "regression"

    @cached_property
    def class_weights(self) -> Floats:
        return np.array(self.target.class_weights, np.float64)

    @cached_property
    def _router(self) -> Router:
        return Router.of(self.tree)

    @cached_property
    def used_features(self) -> tuple[int, ...]:
        """The features that a split or a leaf's formula reads. No other input is looked at."""
        tree, formulas = self.tree, self.tree.formulas
        used = tree.splits.feature[~tree.is_leaf]
        if tree.has_formulas:
            terms_per_node = tree.term_counts.sum(axis=1)
            used = np.append(used, formulas.feature[np.repeat(tree.is_leaf, terms_per_node)])
        return tuple(np.unique(used).tolist())

    def predict(self, inputs: Floats) -> Predictions:
        """Answer for `inputs`: [features, rows], C-ordered and writable, NaN for missing."""
        if len(inputs) != len(self.features):
            raise ValueError(f"Expected {len(self.features)} features, got {len(inputs)}.")
        nodes = route(self.tree, inputs, self._router)
        outputs = outputs_at(self.tree, inputs, nodes)
        if self.tree.has_formulas and not np.isfinite(outputs).all():
            row = np.argmin(np.isfinite(outputs).all(axis=1)) + 1
            raise InputError(
                f"Row {row} lies so far outside the training range that its prediction "
                "overflows. Check its numbers.",
                "data",
            )
        if self.target.classes:
            return Predictions(choose_classes(outputs, self.class_weights), outputs, nodes)
        return Predictions(outputs[:, 0], outputs, nodes)

"""Fingerprints of a model and of its training data.

Users compare digests made years apart, so what is hashed here must never change.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import jiter
import numpy as np

from core.model import Model
from core.table import Column, Table
from core.threads import parallel_map
from core.tree import ALL_BRANCHES, SLOPE


def model_digest(model: Model) -> str:
    """Covers what predicts, and so not the inner nodes' figures, nor features that are not used."""
    tree, splits, formulas = model.tree, model.tree.splits, model.tree.formulas
    used = sorted(model.used_features, key=lambda index: model.features[index].name)
    rank = np.full(len(model.features) + 1, -1)
    rank[used] = range(len(used))
    shared = splits.missing_branch == ALL_BRANCHES
    shared[1:] |= shared[tree.splits.parents()[1:]]
    arrays = [*splits._replace(feature=rank[splits.feature]), tree.weight[shared]]
    if tree.has_formulas:
        lengths = np.diff(formulas.term_start)
        at_leaf = np.repeat(tree.is_leaf, tree.value.shape[1])
        terms = np.repeat(at_leaf, lengths)
        arrays += [
            formulas.intercept[tree.is_leaf],
            lengths[at_leaf],
            rank[formulas.feature[terms]],
            formulas.level[terms],
            formulas.coefficient[terms],
            formulas.stand_in[terms & (formulas.level == SLOPE)],
            [formulas.link],
            formulas.input_bounds[used],
            formulas.output_bounds,
        ]
    else:
        arrays.append(tree.value[tree.is_leaf])
    features = [(f.name, f.kind, f.levels) for f in map(model.features.__getitem__, used)]
    return _digest([features, model.target.classes], [*arrays, model.class_weights])


def data_digest(table: Table) -> str:
    """Covers the cells as they were read, and so is the same in every file format."""

    def of_column(column: Column | None) -> str | None:
        if column is None:
            return None
        return _digest([column.name, column.kind, column.levels], [column.values])

    features = sorted(table.features, key=lambda column: column.name)
    columns = [table.target, table.weight, table.group, table.time, *features]
    return _digest(parallel_map(of_column, columns, len(columns) * len(table.target.values)), [])


def _digest(names: list[Any], arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256(jiter.to_json(names))
    for array in arrays:
        numbers = np.add(array, 0.0, dtype="<f8").ravel()  # Adding 0 makes -0 into 0.
        numbers[np.isnan(numbers)] = np.nan  # NaN has many bit patterns.
        digest.update(len(numbers).to_bytes(8, "little"))
        digest.update(numbers.data)
    return f"sha256:{digest.hexdigest()}"

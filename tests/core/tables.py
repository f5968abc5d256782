"""Tables for core's tests, built without the service's readers."""

import csv
from dataclasses import replace

import numpy as np

from core.dataset import prepare
from core.options import Options
from core.table import Column, Sample, Table
from core.training import train
from tests.reference_data import reference_json, reference_path

UNPRUNED = {"pruning": "none", "min_samples_leaf": 1}


def column(name, values):
    """Texts make a category column; None and NaN are missing."""
    levels = sorted({value for value in values if isinstance(value, str)})
    if not levels:
        return Column(name, "numeric", np.array(values, np.float64))
    index = {level: code for code, level in enumerate(levels)}
    codes = np.array([index.get(value, np.nan) for value in values], np.float64)
    return Column(name, "categorical", codes, tuple(map(str, levels)))


def table(features, target, **roles):
    """`features` maps names to values; `roles` may give weight, group and time."""
    return Table(
        tuple(column(name, values) for name, values in features.items()),
        column("y", target),
        **{role: column(role, values) for role, values in roles.items() if values is not None},
    )


def train_on(data, validation=None, **options):
    options = Options(**options)
    dataset = prepare(data, options)
    return train(dataset, options, validation and sample_for(dataset, validation))


def fit(features, target, weight=None, **options):
    """An unpruned model, unless the options say otherwise."""
    return train_on(table(features, target, weight=weight), **UNPRUNED | options).model


def encode(model, features):
    """The input matrix for a mapping from names to values, or for a table."""
    if isinstance(features, Table):
        columns = {feature.name: feature for feature in features.features}
    else:
        columns = {name: column(name, values) for name, values in features.items()}
    return np.array([_recode(columns[feature.name], feature.levels) for feature in model.features])


def sample_for(model, data):
    """`model` may also be a dataset. A class that it lacks gets the index past its last."""
    classes, target = model.target.classes, data.target
    targets = target.values.copy()
    if classes:
        labels = [target.levels[int(code)] for code in targets] if target.levels else targets
        targets = np.array([(*classes, label).index(label) for label in labels], np.float64)
    return Sample(encode(model, data), targets, np.ones(len(targets)))


def predict(model, features):
    values = model.predict(encode(model, features)).values
    classes = model.target.classes
    return [classes[index] for index in values] if classes else values.tolist()


def rows_of(data, rows):
    features = tuple(replace(feature, values=feature.values[rows]) for feature in data.features)
    return Table(features, replace(data.target, values=data.target.values[rows]))


def reference_table(name, target=None):
    """A clean CSV of the reference data; the target is its last column unless named."""
    with reference_path(name).open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    columns = dict(zip(names, map(_typed, zip(*rows, strict=True)), strict=True))
    answers = columns.pop(target or names[-1])
    return table(columns, answers)


def real_set(name):
    """A set of data/real: its table, its task, and the fold of each row."""
    about = reference_json("real/index.json")[name]
    folds = np.loadtxt(reference_path(f"real/folds/{name}.txt"), dtype=int)
    return reference_table(f"real/{name}.csv", about["target"]), about["task"], folds


def score_on_folds(data, task, folds, trainer=train_on, **options):
    """RMSE or accuracy, over the pooled predictions of all folds."""
    losses = np.empty(len(folds))
    for fold in np.unique(folds):
        model = trainer(rows_of(data, folds != fold), task=task, **options).model
        held = sample_for(model, rows_of(data, folds == fold))
        errors = model.predict(held.inputs).values - held.targets
        losses[folds == fold] = errors**2 if task == "regression" else errors != 0
    return np.sqrt(losses.mean()) if task == "regression" else 1 - losses.mean()


def _typed(cells):
    try:
        return [float(cell) if cell else None for cell in cells]
    except ValueError:
        return [cell or None for cell in cells]


def _recode(given, levels):
    if not given.levels:
        return given.values
    index = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(index.get(level, np.nan) for level in given.levels), np.nan])
    return codes[np.nan_to_num(given.values, nan=-1).astype(int)]

"""Options and a dataset in, a model and its report out."""

from dataclasses import replace

import numpy as np

from core.auto import fit_auto
from core.dataset import Dataset
from core.defaults import default_risk, resolve
from core.doubts import doubts_about
from core.evaluation import measure, outcome_from, outcome_of
from core.fitting import Progress
from core.importances import importances_after_pruning, importances_of
from core.kernels import TOLERANCE
from core.learners import LEARNERS
from core.model import Model
from core.options import Options, Pruning
from core.problems import InputError
from core.pruning import choice
from core.pruning.bottom_up import reduced_error
from core.pruning.cost_complexity import weakest_links
from core.report import Metrics, PruningReport, Report, Trained
from core.table import Sample
from core.tree import Tree


def train(
    dataset: Dataset,
    options: Options,
    validation: Sample | None = None,
    progress: Progress = lambda _: None,
) -> Trained:
    """`progress` hears the share done, perhaps on another thread; raising there stops the work."""
    options = resolve(options, dataset, has_validation=validation is not None)
    _check_validation(validation)
    algorithm = options.algorithm or "cart"
    if algorithm == "auto":
        fit = fit_auto(dataset, options, progress)
    else:
        fit = LEARNERS[algorithm].fit(dataset, options, validation, progress)
    if fit.winner:
        options, algorithm = replace(fit.winner, algorithm="auto"), fit.winner.algorithm or "cart"
    model = Model(algorithm, dataset.features, dataset.target, fit.tree)
    learned = dataset.sample if fit.grown_on is None else dataset.sample_of(fit.grown_on)
    classes = dataset.target.classes
    metrics: dict[str, Metrics | None] = {
        "training": measure(outcome_of(model, learned), classes),
        "cross_validation": None,
    }
    unseen = None
    if fit.held_out:
        rows, outputs = fit.held_out
        _, targets, weights = dataset.sample
        unseen = outcome_from(outputs, targets[rows], weights[rows], dataset.class_weights)
        metrics["cross_validation" if options.folds else "validation"] = measure(unseen, classes)
    if validation:
        metrics["validation"] = _validation_metrics(model, validation)
    report = Report(
        options=options,
        rows=len(learned.targets),
        importances=importances_of(model, learned),
        metrics=metrics,
        pruning=fit.pruning,
        warnings=dataset.warnings + doubts_about(model, dataset, options, metrics, unseen),
        candidates=fit.candidates,
    )
    progress(1.0)
    return Trained(model, report)


def prune_further(
    trained: Trained,
    *,
    alpha: float | None = None,
    max_leaves: int | None = None,
    validation: Sample | None = None,
) -> Trained:
    """Prune a stored tree without its training data, in exactly one of the three ways."""
    if sum(way is not None for way in (alpha, max_leaves, validation)) != 1:
        raise InputError("Give exactly one of alpha, max_leaves and validation.", "alpha")
    _check_validation(validation)
    model, report = trained
    if validation:
        tree = model.tree.collapse(reduced_error(model.tree, validation, model.class_weights))
        pruning = PruningReport("reduced_error")
    else:
        tree, pruning = _along_path(trained, alpha, max_leaves)
    model = replace(model, tree=tree)
    metrics: dict[str, Metrics | None] = {"training": None, "cross_validation": None}
    if validation:
        metrics["validation"] = _validation_metrics(model, validation)
    importances = importances_after_pruning(model, report.importances)
    return Trained(model, Report(report.options, report.rows, importances, metrics, pruning))


def _along_path(
    trained: Trained, alpha: float | None, max_leaves: int | None
) -> tuple[Tree, PruningReport]:
    tree, stored, options = trained.model.tree, trained.report.pruning, trained.report.options
    if alpha is not None and alpha * (1 + TOLERANCE) < (stored.alpha or 0):
        raise InputError(
            f"This version was pruned at alpha={stored.alpha!r}, and a lower alpha asks for splits "
            "that are not stored. Raise it, or train again.",
            "alpha",
        )
    if max_leaves is not None and not 1 <= max_leaves <= tree.leaves:
        raise InputError(
            f"This version has {tree.leaves} leaves, and pruning cannot add any. "
            f"Give a max_leaves from 1 to {tree.leaves}, or train again.",
            "max_leaves",
        )
    method: Pruning = "entropy_loss" if options.pruning == "entropy_loss" else "cost_complexity"
    if trained.model.target.classes and method == "cost_complexity" and not tree.has_formulas:
        options = replace(options, risk=options.risk or default_risk(tree.value[0]))
    risk, _ = choice.risk_and_loss(tree, trained.model.class_weights, options)
    path = weakest_links(tree, risk)
    if alpha is None:
        step = int(np.argmax(path.leaves() <= (max_leaves or 1)))
        alpha = max(float(path.alphas[step]), stored.alpha or 0.0)
    else:
        step = int(path.step_at(alpha))
    return path.tree_at(step), PruningReport(method, alpha, choice.describe_path(path, risk, step))


def _check_validation(validation: Sample | None) -> None:
    if validation and not validation.weights.any():
        raise InputError("The validation table has no row with a target. Send some.", "validation")


def _validation_metrics(model: Model, validation: Sample) -> Metrics:
    classes = model.target.classes
    if classes and validation.targets.max() >= len(classes):
        validation = validation._replace(targets=np.minimum(validation.targets, len(classes)))
        classes += ("(not in training)",)
    return measure(outcome_of(model, validation), classes)

"""Scores on the reference sets beside the peers': `python -m benchmarks.accuracy [algorithm ...]`.

Each set trains with no option but its task, on the folds on which the peers' scores were recorded.
"""

import json
import sys
import time
from typing import NamedTuple

import numpy as np

from core.learners import LEARNERS
from core.report import Trained
from core.tree import Tree
from core.warmup import warm_up
from tests.core.tables import real_set, score_on_folds, train_on
from tests.reference_data import FOLDER

PEERS = {
    "regression": ("rpart", "m5p", "cubist", "random_forest"),
    "classification": ("rpart", "j48", "random_forest"),
}


class Score(NamedTuple):
    outer: float
    """RMSE or accuracy, over the pooled predictions of all folds."""
    reported: float
    """The same figure as the trainings' own cross-validation gave it, or NaN."""
    leaves: float
    terms: float
    """In a leaf's formula, on average."""
    seconds: float
    """The longest training."""


def score(name: str, algorithm: str) -> Score:
    data, task, folds = real_set(name)
    metric, runs = "rmse" if task == "regression" else "accuracy", []

    def watched(*arguments: object, **options: object) -> Trained:
        start = time.perf_counter()
        model, report = trained = train_on(*arguments, **options)
        seconds = time.perf_counter() - start
        own = (report.metrics["cross_validation"] or {}).get(metric, np.nan)
        runs.append((own, model.tree.leaves, _mean_terms(model.tree), seconds))
        return trained

    outer = score_on_folds(data, task, folds, watched, algorithm=algorithm)
    return Score(outer, *np.mean(runs, axis=0)[:3], np.max(runs, axis=0)[3])


def _mean_terms(tree: Tree) -> float:
    terms = tree.term_counts[tree.is_leaf]
    # Of two classes, the first has no formula.
    return float(terms[:, int(terms.shape[1] == 2) :].mean())


def _line(*cells: object) -> None:
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def report(task: str, algorithms: list[str]) -> None:
    """A line for each set, where the last algorithm has its details shown; then the summaries."""
    index = json.loads((FOLDER / "real/index.json").read_text())
    recorded = json.loads((FOLDER / "real/peers.json").read_text())["scores"]
    names, peers = [name for name in index if index[name]["task"] == task], PEERS[task]
    head = (task, *peers, *algorithms, "it reported", "leaves", "terms", "seconds")
    _line(*head)
    _line(*["---"] * len(head))
    lines = []
    for name in names:
        *others, last = (score(name, algorithm) for algorithm in algorithms)
        lines.append([*(recorded[name][peer] for peer in peers), *(o.outer for o in others)])
        lines[-1] += last.outer, last.reported
        _line(name, *lines[-1], round(last.leaves), f"{last.terms:.1f}", f"{last.seconds:.1f}")
    scores = np.array(lines)
    if task == "classification":
        _line("mean accuracy", *(f"{mean:.4f}" for mean in scores.mean(axis=0)), "", "", "")
    for column, peer in enumerate(peers if task == "regression" else ()):
        ratios = np.exp(np.log(scores / scores[:, [column]]).mean(axis=0))
        _line(f"RMSE over {peer}", *(f"{ratio:.3f}" for ratio in ratios), "", "", "")
    print()


def main(wanted: list[str]) -> None:
    if not (FOLDER / "real").exists():
        sys.exit("The reference data is absent: set REFERENCE_DATA to its folder.")
    warm_up()
    for task in PEERS:
        able = [*(name for name, learner in LEARNERS.items() if task in learner.tasks), "auto"]
        suitable = [name for name in wanted or able if name in able]
        if suitable:
            report(task, suitable)


if __name__ == "__main__":
    main(sys.argv[1:])

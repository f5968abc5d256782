import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as peer

from core.comparison import compare
from core.evaluation import evaluate, measure, outcome_from
from core.problems import InputError
from tests.core.strategies import seeds, smooth_table
from tests.core.tables import fit, sample_for, table, train_on


@given(seeds, st.sampled_from([1e-30, 1.0, 1e30]))
def test_regression_figures_equal_scipys_and_scikit_learns(seed, scale):
    random = np.random.RandomState(seed)
    actual, counts = random.randint(9, size=30) * scale, random.randint(1, 4, 30)
    predicted = actual + random.randint(5, size=30) * scale
    ours = measure(outcome_from(predicted[:, None], actual, counts * 0.3, np.empty(0)), ())
    actual, predicted = actual.repeat(counts), predicted.repeat(counts)
    del ours["correlation_interval"]
    assert ours == pytest.approx(
        {
            "correlation": stats.pearsonr(actual, predicted).statistic,
            "spearman": stats.spearmanr(actual, predicted).statistic,
            "r2": peer.r2_score(actual, predicted),
            "rmse": peer.root_mean_squared_error(actual, predicted),
            "mae": peer.mean_absolute_error(actual, predicted),
            "bias": np.mean(predicted - actual),
        },
        rel=1e-9,
        abs=1e-12 * min(scale, 1),
    )


def test_the_correlations_interval_equals_scipys():
    actual, noise = np.random.RandomState(0).rand(2, 25)
    ours = measure(outcome_from((actual + noise)[:, None], actual, np.ones(25), np.empty(0)), ())
    interval = stats.pearsonr(actual, actual + noise).confidence_interval()
    assert ours["correlation_interval"] == pytest.approx(list(interval))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classes", [2, 4])
def test_classification_figures_equal_scikit_learns(seed, classes):
    random = np.random.RandomState(seed)
    chances = random.dirichlet(np.ones(classes), 25)[random.randint(25, size=200)]
    actual, weights = random.randint(classes, size=200), random.uniform(0.5, 2, 200)
    ours = measure(
        outcome_from(chances, actual * 1.0, weights, np.ones(classes)), tuple(range(classes))
    )
    predicted, by = chances.argmax(axis=1), {"sample_weight": weights}
    scores = chances[:, 1] if classes == 2 else chances
    assert ours.pop("confusion")["counts"] == peer.confusion_matrix(actual, predicted).tolist()
    per_class = [[of["precision"], of["recall"], of["f1"]] for of in ours.pop("per_class")]
    expected = peer.precision_recall_fscore_support(actual, predicted, **by)[:3]
    assert per_class == pytest.approx(np.transpose(expected))
    assert ours == pytest.approx(
        {
            "correlation": peer.matthews_corrcoef(actual, predicted, **by),
            "accuracy": peer.accuracy_score(actual, predicted, **by),
            "balanced_accuracy": peer.balanced_accuracy_score(actual, predicted, **by),
            "roc_auc": peer.roc_auc_score(actual, scores, multi_class="ovr", **by),
            "brier": peer.brier_score_loss(actual, scores, **by),
            "log_loss": peer.log_loss(actual, chances, **by),
        }
    )


def test_constant_predictions_have_no_correlation_but_the_other_figures_stand():
    data = table({"x": [1, 2, 3, 4]}, [1.5, 2.5, 3.5, 4.5])
    model = train_on(data, max_depth=0).model
    metrics, baseline, warnings = evaluate(model, sample_for(model, data))
    assert (metrics["correlation"], metrics["mae"], metrics["r2"]) == (None, 1, pytest.approx(0))
    assert baseline == metrics
    assert "predictions are constant" in warnings[0].message


def test_a_class_that_the_model_lacks_counts_as_missed():
    model = fit({"x": [0, 0, 0, 1]}, list("aaab"))
    sample = sample_for(model, table({"x": [0, 1, 1, 1]}, list("abbz")))
    metrics, baseline, _ = evaluate(model, sample, ("z",))
    assert metrics["confusion"] == {
        "classes": list("abz"),
        "counts": [[1, 0, 0], [0, 2, 0], [0, 1, 0]],
    }
    assert (metrics["accuracy"], baseline["accuracy"]) == (0.75, 0.25)


def entries(data, *models):
    return [(model, sample_for(model, data), ()) for model in models]


@pytest.mark.parametrize("rows", [400, 30_000])
def test_the_bootstrap_interval_matches_the_paired_t_interval(rows):
    data = smooth_table(0, 400)
    worse, better = (train_on(data, pruning="none", max_depth=depth).model for depth in (1, 4))
    unseen = smooth_table(1, rows)
    for feature, scale in zip(unseen.features, [400 / rows] * 5, strict=True):
        feature.values[:] *= scale
    compared = entries(unseen, worse, better)
    best, other = compare(compared, "mae").results
    errors = [np.abs(model.predict(s.inputs).values - s.targets) for model, s, _ in compared]
    low, high = stats.ttest_rel(*errors).confidence_interval()
    assert (best.index, best.interval, best.significant, other.significant) == (
        1,
        [0, 0],
        False,
        True,
    )
    assert other.interval == pytest.approx([low, high], abs=0.1 * (high - low))


def test_ranking_defaults_to_rmse_because_correlation_cannot_see_a_bias():
    x, y = {"x": range(20)}, np.arange(20) / 2
    compared = entries(table(x, y), fit(x, y + 100), fit(x, y, max_depth=1))
    assert [ranked.index for ranked in compare(compared, None).results] == [1, 0]
    assert [ranked.index for ranked in compare(compared, "correlation").results] == [0, 1]
    with pytest.raises(InputError, match="Use one of correlation"):
        compare(compared, "accuracy")

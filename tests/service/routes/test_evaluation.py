import numpy as np
import pytest

from tests.service.routes.calls import (
    answer,
    as_csv,
    churn,
    homes,
    post,
    predict,
    refusal,
    train,
    upload,
)


def test_the_figures_are_those_of_the_predictions(client):
    train(client, homes())
    data = homes(50, seed=1)
    actual, predicted = [row[2] for row in data["rows"]], predict(client, data=data)["predictions"]
    data["rows"].append([50, "north", None])
    reply = answer(post(client, "/evaluate", data=data, points=True))
    assert (reply["rows"], reply["points"]) == (50, {"actual": actual, "predicted": predicted})
    assert reply["metrics"]["correlation"] == pytest.approx(np.corrcoef(actual, predicted)[0, 1])
    assert reply["metrics"]["mae"] == pytest.approx(np.abs(np.subtract(actual, predicted)).mean())
    assert reply["baseline"]["rmse"] > 3 * reply["metrics"]["rmse"]


def test_constant_predictions_have_no_correlation(client):
    train(client, homes(), max_depth=0)
    reply = answer(post(client, "/evaluate", data=homes(seed=1)))
    assert reply["metrics"]["correlation"] is None
    assert reply["metrics"]["rmse"] == pytest.approx(reply["baseline"]["rmse"])
    assert any("correlation" in warning["message"].lower() for warning in reply["warnings"])


def test_a_class_that_training_never_saw_counts_as_an_error(client):
    train(client, churn())
    rows = [{"months": 1, "plan": "basic", "y": label} for label in ("yes", "maybe")]
    reply = answer(post(client, "/evaluate", data=rows, points=True))
    assert (reply["metrics"]["accuracy"], reply["points"]["actual"]) == (0.5, ["yes", "maybe"])


def test_compare_ranks_and_tells_noise_from_difference(client):
    train(client, homes(), max_depth=1)
    train(client, homes())
    train(client, homes(), model="twin")
    form = {"models": ["m@1", "m@latest", "twin"], "data": upload(as_csv(homes(seed=1)))}
    reply = answer(client.post("/compare", data=form))
    ranks = [(r["model"], r["version"], bool(r["significant"])) for r in reply["results"]]
    assert (reply["metric"], ranks) == (
        "rmse",
        [("m", 2, False), ("twin", 1, False), ("m", 1, True)],
    )
    best, _, worst = reply["results"]
    gap = worst["metrics"]["rmse"] - best["metrics"]["rmse"]
    assert 0 < worst["interval"][0] < gap < worst["interval"][1]


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ({"models": ["m", "classes"]}, 422, "predict the same"),
        ({"models": ["m", "m@9"]}, 404, "9"),
        ({"models": ["m@"]}, 422, "name@version"),
        ({"models": ["m", "m"], "metric": "brier"}, 422, "rmse"),
        ({"models": ["m", "m"], "data": []}, 422, "row"),
    ],
)
def test_what_cannot_be_compared_is_refused(client, body, status, says):
    train(client, homes())
    train(client, churn(), model="classes")
    assert says in refusal(client.post("/compare", json={"data": homes()} | body), status)["detail"]

import csv
import io

import pyarrow
import pytest
import requests

from tests.servers import Server
from tests.service.routes.calls import (
    UNPRUNED,
    answer,
    as_csv,
    churn,
    codes,
    homes,
    post,
    predict,
    refusal,
    table,
    train,
)

ARROW = "application/vnd.apache.arrow.stream"


def test_a_row_is_answered_alike_alone_and_in_every_format(client):
    train(client, churn(), **UNPRUNED | {"max_depth": 2})
    data = churn(12, seed=1)
    batch = predict(client, data=data, probabilities=True)
    for index, (months, plan, _) in enumerate(data["rows"]):
        alone = predict(client, row={"plan": plan, "months": months}, probabilities=True)
        assert list(alone) == ["model", "version", "prediction", "probabilities", "warnings"]
        assert alone["prediction"] == batch["predictions"][index]
        assert alone["probabilities"] == batch["probabilities"][index]

    def ask(kind):
        query = "/predict?model=m&probabilities=true&keep=plan"
        reply = client.post(query, data=as_csv(data), headers={"Accept": kind})
        assert (reply.mimetype, reply.headers["Treeserve-Version"]) == (kind, "1")
        return reply

    from_csv = list(csv.DictReader(io.StringIO(ask("text/csv").text)))
    for rows in (from_csv, pyarrow.ipc.open_stream(ask(ARROW).data).read_all().to_pylist()):
        assert list(rows[0]) == ["plan", "prediction", "leaf", "probability_no", "probability_yes"]
        assert [row["prediction"] for row in rows] == batch["predictions"]
        shares = [float(row["probability_yes"]) for row in rows]
        assert shares == [shares["yes"] for shares in batch["probabilities"]]


@pytest.mark.parametrize("labels", [("no", "yes"), (0, 1), (False, True)])
def test_labels_come_back_in_their_type(client, labels):
    train(client, churn(labels=labels))
    label = predict(client, row={"months": 1, "plan": "basic"})["prediction"]
    assert (label, type(label)) == (labels[1], type(labels[1]))


def test_one_unseen_category_changes_one_row(client):
    train(client, data := homes(100), **UNPRUNED)
    before = predict(client, data=data)["predictions"]
    data["rows"][50][1] = "east"
    after = predict(client, data=data)
    assert after["predictions"][:50] + after["predictions"][51:] == before[:50] + before[51:]
    assert [(w["code"], w["column"], w["count"]) for w in after["warnings"]] == [
        ("unseen_category", "zone", 1)
    ]
    assert "zone" in refusal(post(client, "/predict", data=data, strict=True))["detail"]
    as_table = client.post("/predict?model=m", json=data, headers={"Accept": "text/csv"})
    assert as_table.headers["Treeserve-Warnings"] == "unseen_category"


def test_a_code_is_the_same_in_csv_and_json(client):
    body = b"x,y\n007,a\n007,a\n012,b\n012,b\n012,b\n"
    answer(
        client.post("/train", query_string={"model": "m", "target": "y"} | UNPRUNED, data=body), 201
    )
    assert predict(client, row={"x": "007"})["prediction"] == "a"
    other = predict(client, row={"x": 7})
    assert (other["prediction"], codes(other)) == ("b", ["unseen_category"])


def test_gaps_keep_their_place_and_take_the_heavier_branch(client):
    train(client, table(x=[1, 2, 3], y="abb"), **UNPRUNED)
    reply = answer(client.post("/predict?model=m", data=b"x\n1\n\n1\n"))
    assert (reply["predictions"], codes(reply)) == (["a", "b", "a"], ["unexpected_missing"])
    assert predict(client, data=[{"x": None}] * 2)["predictions"] == ["b", "b"]
    bare = client.post("/predict", data=b'{"model": "m", "row": {"x": NaN}}')
    assert answer(bare)["prediction"] == "b"
    assert predict(client, data=[])["predictions"] == []


def test_c45_sends_a_gap_down_every_branch(client):
    train(client, table(x="ppqqqqqq", y="aabbbbbb"), algorithm="c45", pruning="none")
    assert predict(client, row={"x": None}, probabilities=True)["probabilities"] == {
        "a": 0.25,
        "b": 0.75,
    }


def test_a_category_that_the_node_never_saw_is_missing_there(client):
    data = table(x=[0, 0, 0, 1, 1, 1], c="pqqrpq", y=[0.5, 2.5, 2.5, 100, 100, 100])
    train(client, data, **UNPRUNED)
    reply = predict(client, row={"x": 0, "c": "r"})
    assert (reply["prediction"], reply["warnings"]) == (2.5, [])


@pytest.mark.parametrize("name", ["a b", "a.b", '"; drop table', "<b>", "=1+1", "速度"])
def test_awkward_names_stay_text(client, name):
    train(client, table(**{name: [1, 2], "y": "ab"}), **UNPRUNED)
    reply = predict(client, row={name: 2}, explain=True, keep=[name])
    assert (reply["prediction"], reply["kept"]) == ("b", {name: 2})
    assert reply["explanation"]["conditions"][0]["column"] == name


def test_explanations_add_up(client):
    train(client, homes())
    reply = predict(client, data=homes(5, seed=1), explain=True)
    for prediction, why in zip(reply["predictions"], reply["explanations"], strict=True):
        total = why["base"] + sum(part["contribution"] for part in why["contributions"])
        assert total == pytest.approx(prediction)


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ({}, 422, "either `row`"),
        ({"row": {"x": 1}, "data": []}, 422, "either `row`"),
        ({"row": [1]}, 422, "`row`"),
        ({"row": {"x": 1}, "version": True}, 422, "`version`"),
        ({"row": {"x": 1}, "probabilites": True}, 422, "`probabilities`"),
        ({"row": {"x": 1}, "probabilities": True}, 422, "predicts a number"),
        ({"row": {"z": 1}}, 422, "x"),
        ({"row": {"x": 1}, "version": 2}, 404, "2"),
        ({"row": {"x": 1}, "version": 10**30}, 404, "version"),
        ({"row": {"x": 1}, "model": "other"}, 404, "other"),
    ],
)
def test_a_wrong_request_is_refused(client, body, status, says):
    train(client, table(x=[1, 2], y=[0.5, 1.5]), **UNPRUNED)
    predict(client, row={"x": 1}, version=1)
    assert says in refusal(post(client, "/predict", **body), status)["detail"]


def test_a_restarted_server_predicts_bit_for_bit(tmp_path):
    def ask(server):
        body = {"model": "m", "data": homes(seed=1)}
        return requests.post(f"{server.url}/predict", json=body, timeout=60).content

    with Server(tmp_path, workers=1, max_bytes=100_000) as server:
        url, body = f"{server.url}/train?model=m&target=y", as_csv(homes())
        assert (
            requests.post(url, data=iter([body[:99], body[99:]]), timeout=60).json()["rows"] == 120
        )
        assert requests.post(url, data=iter([body] * 25), timeout=60).status_code == 413
        before = ask(server)
        server.stop()
        server.start()
        assert ask(server) == before
    assert before.startswith(b'{"model":"m","version":1,"predictions":[')


def test_a_small_table_cannot_ask_for_a_huge_answer(client, make_client):
    data = table(x=range(200), y=[f"c{row // 10}" for row in range(200)])
    train(client, data, **UNPRUNED)
    tight, roomy = make_client(max_cells=200 * 20 - 1), make_client(max_cells=200 * 21)
    tensor = {"name": "x", "datatype": "FP64", "shape": [200], "data": list(range(200))}
    replies = [
        post(tight, "/train", data=data, target="y"),
        post(tight, "/predict", data=data),
        post(tight, "/evaluate", data=data),
        tight.post("/models/m/versions/1/prune", json={"validation": data}),
        tight.post("/v2/models/m/infer", json={"inputs": [tensor]}),
        post(roomy, "/predict", data=data, probabilities=True),
        post(roomy, "/predict", data=data, explain=True),
        roomy.post("/compare?models=m&models=m", json=data),
    ]
    assert {(r.status_code, "TREESERVE_MAX_CELLS" in r.text) for r in replies} == {(413, True)}
    assert len(predict(roomy, data=data)["predictions"]) == 200

import pytest

from tests.servers import wait_until
from tests.service.tiny import question, training

ASYNC = {"Prefer": "wait=5, respond-async"}
KEY = {"Idempotency-Key": "attempt-1"}


def finished(client, accepted):
    wait_until(lambda: client.get(accepted.location).json["state"] not in ("queued", "running"))
    return client.get(accepted.location).json


@pytest.mark.parametrize("route", ["train", "prune", "import"])
def test_a_retry_makes_no_second_version(client, route):
    client.post("/train", json=training())
    document = client.get("/models/m/versions/1/document").json
    path, body = {
        "train": ("/train", training()),
        "prune": ("/models/m/versions/1/prune", {"max_leaves": 1}),
        "import": ("/models/m/versions", document),
    }[route]
    first, again = (client.post(path, json=body, headers=KEY) for _ in range(2))
    assert (again.status_code, again.location, again.json) == (201, first.location, first.json)
    other = client.post(f"{path}?description=changed", json=body, headers=KEY)
    assert list(other.json["errors"]) == ["Idempotency-Key"]
    assert client.post(path, json=body).json["version"] == 3


def test_a_job_gives_the_same_model_as_a_request_that_waits(client):
    accepted = client.post("/train", json=training(), headers=ASYNC | KEY)
    assert (accepted.status_code, accepted.location) == (202, f"/jobs/{accepted.json['id']}")
    job = finished(client, accepted)
    assert (job["state"], job["progress"]) == ("succeeded", 1)
    assert client.post("/train", json=training(), headers=ASYNC | KEY).json == job
    assert client.post("/train", json=training(), headers=KEY).json == job["result"]
    assert client.post("/train", json=training()).json["digest"] == job["result"]["digest"]
    assert client.delete(accepted.location).status_code == 409


def test_a_job_fails_with_the_problem_that_a_request_would_get(client):
    wrong = training(target="missing")
    job = finished(client, client.post("/train", json=wrong, headers=ASYNC))
    assert job["error"] == client.post("/train", json=wrong).json
    assert client.post("/train", json=training(max_dept=3), headers=ASYNC).status_code == 422


def test_past_the_queue_trainings_get_429_and_predictions_go_on(make_client):
    client = make_client(max_trainings=1, max_queue=0)
    client.post("/train", json=training())
    with client.application.extensions["treeserve"].line.join(1):
        queued = client.post("/train", json=training(), headers=ASYNC)
        for headers in ({}, ASYNC):
            refused = client.post("/train", json=training(), headers=headers)
            assert (refused.status_code, int(refused.headers["Retry-After"]) > 0) == (429, True)
        assert client.post("/predict", json=question()).status_code == 200
        assert client.delete(queued.location).json["state"] == "cancelled"
    assert wait_until(lambda: client.post("/train", json=training()).json.get("version")) == 2

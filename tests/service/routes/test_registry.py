import pytest

from tests.service.tiny import question, training

ALIAS = "/models/m/aliases/production"


@pytest.fixture
def client(client):
    for value in (10, 20, 30):
        client.post("/train", json=training(value=value))
    return client


def answer(client):
    return client.post("/predict", json=question()).json["prediction"]


def pages(client, address, key):
    while address:
        reply = client.get(address).json
        yield reply[key]
        address = reply["next"]


def test_promote_experiment_and_roll_back(client):
    assert client.put(ALIAS, json={"version": 2, "expected_version": None}).status_code == 200
    client.post("/train", json=training(value=40))
    assert answer(client) == 20
    assert client.put(ALIAS, json={"version": 4, "expected_version": 1}).status_code == 409
    moved = client.put(ALIAS, data='{"version": "latest", "expected_version": 2}').json
    assert (moved["version"], moved["previous_version"], answer(client)) == (4, 2, 40)
    client.put(f"{ALIAS}?version=2")
    assert (client.get(ALIAS).json["version"], answer(client)) == (2, 20)
    assert client.delete(ALIAS).status_code == 204
    assert (client.get(ALIAS).status_code, answer(client)) == (404, 40)
    history = pages(client, f"{ALIAS}/history?limit=3", "history")
    assert [[move["version"] for move in page] for page in history] == [[2, 4, 2], [None]]


def test_wrong_alias_requests_change_nothing(client):
    for path, body, status, field in (
        (ALIAS, {}, 422, "version"),
        (ALIAS, {"version": True}, 422, "version"),
        (ALIAS, {"version": 1, "expected": 1}, 422, "expected"),
        (ALIAS, {"version": 9}, 404, None),
        (ALIAS, {"version": 1, "expected_version": 10**30}, 409, None),
        ("/models/m/aliases/latest", {"version": 1}, 422, "alias"),
        ("/models/m/aliases/7", {"version": 1}, 422, "alias"),
        ("/models/other/aliases/production", {"version": 1}, 404, None),
    ):
        reply = client.put(path, json=body)
        assert (reply.status_code, next(iter(reply.json.get("errors", ())), None)) == (
            status,
            field,
        )
    assert client.get("/models/m").json["aliases"] == {}
    assert client.get("/models/m/aliases/latest").status_code == 404


def test_deletion(client):
    client.put(ALIAS, json={"version": 1})
    statuses = [
        client.delete(f"/models/m{rest}").status_code
        for rest in ("/versions/1", "", "/versions/3", "/versions/3", "/aliases/production", "", "")
    ]
    assert statuses == [409, 409, 204, 404, 204, 204, 404]
    assert client.post("/predict", json=question(version=1)).status_code == 404
    assert client.post("/train", json=training()).json["version"] == 4


def test_listings_are_paged(client):
    for name in ("a", "z"):
        client.post("/train", json=training(name))
    models = pages(client, "/models?limit=2", "models")
    assert [[entry["model"] for entry in page] for page in models] == [["a", "m"], ["z"]]
    versions = pages(client, "/models/m?limit=1", "versions")
    assert [[entry["version"] for entry in page] for page in versions] == [[1], [2], [3]]
    for query in ("limit=0", "limit=many", "after=%00", "page=2"):
        assert client.get(f"/models?{query}").status_code == 422


def test_a_summary_and_document_are_found_where_training_said(client, store):
    trained = client.post("/train", json=training())
    assert client.get(trained.location).json == trained.json
    assert client.get("/models/m/versions/latest/document").data == store.document("m", 4)


def test_what_a_route_does_not_take_is_refused_and_not_ignored(client):
    client.put("/models/m/aliases/staging?version=3")
    tensor = {"name": "x", "shape": [1], "datatype": "FP64", "data": [0]}
    refused = [
        client.delete("/models/m/aliases/staging?expected_version=2"),
        client.delete("/models/m?version=1"),
        client.delete("/models/m", json={"version": 1}),
        client.get("/models/m/versions/1/document?format=sql"),
        client.post("/v2/models/m/infer?version=1", json={"inputs": [tensor]}),
    ]
    assert [reply.status_code for reply in refused] == [422] * 5
    left = client.get("/models/m").json
    assert (len(left["versions"]), left["aliases"]) == (3, {"staging": 3})
    assert client.get("/health/ready?monitor=1").status_code == 200

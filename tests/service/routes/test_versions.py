import jsonschema
import pytest

from tests.service.routes.calls import (
    UNPRUNED,
    answer,
    as_csv,
    codes,
    document,
    homes,
    predict,
    refusal,
    table,
    train,
)

PRUNE = "/models/m/versions/1/prune"
STEPS = table(x=[1, 2, 3, 4], y=[0, 2, 10, 12])


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"alpha": 3}},
        {"json": {"max_leaves": 3}},
        {"data": {"max_leaves": 2}},
        {"query_string": {"alpha": 2.5}},
        {"json": {"validation": table(x=[1, 2, 3, 4], y=[1, 1, 11, 11])}},
        {"data": b"x,y\n1,1\n2,1\n3,11\n4,11\n"},
    ],
    ids=str,
)
def test_pruning_further_makes_a_new_version(client, request_):
    train(client, STEPS, **UNPRUNED)
    summary = answer(client.post(PRUNE, **request_), 201)
    assert (summary["version"], summary["pruned_from"]) == (2, 1)
    assert predict(client, data=STEPS)["predictions"] == [1, 1, 11, 11]
    assert predict(client, data=STEPS, version=1)["predictions"] == [0, 2, 10, 12]


def test_pruning_later_gives_the_tree_of_pruning_at_once(client):
    train(client, homes(), alpha=0)
    later = answer(client.post(PRUNE, json={"alpha": 5000}), 201)
    assert later["digest"] == train(client, homes(), alpha=5000)["digest"]
    assert answer(client.post(PRUNE, data=as_csv(homes(seed=1))), 201)["version"] == 4


@pytest.mark.parametrize("body", [{}, {"max_leaves": 50}, {"alpha": 1}, {"max_leafs": 1}])
def test_a_tree_cannot_be_pruned_larger(client, body):
    train(client, STEPS, min_samples_leaf=1, alpha=3)
    refusal(client.post(PRUNE, json=body))


def test_an_edited_document_is_imported_with_a_new_digest(client):
    first = train(client, STEPS, **UNPRUNED)
    edited = document(client)
    jsonschema.validate(edited, answer(client.get("/schemas/model-v1.json")))
    edited["nodes"][0]["split"]["threshold"] = 3.25
    summary = answer(client.post("/models/m/versions?description=Moved", json=edited), 201)
    assert (summary["description"], codes(summary)[-1]) == ("Moved", "edited_document")
    assert summary["digest"] == document(client)["digest"] != first["digest"]
    assert predict(client, row={"x": 3})["prediction"] == 2


def test_an_unsound_document_is_refused(client):
    train(client, STEPS, **UNPRUNED)
    looped = document(client)
    looped["nodes"][1]["children"][0] = 0
    assert (
        "nodes[1].children[0]" in refusal(client.post("/models/m/versions", json=looped))["errors"]
    )
    refusal(client.post("/models/m/versions", json=[]))
    refusal(client.post("/models/m/versions", data=b"{"), 400)
    assert predict(client, row={"x": 1})["version"] == 1


def test_exports_are_served_as_files(client):
    train(client, STEPS, **UNPRUNED)
    url = "/models/m/versions/latest/export"
    reply = client.get(f"{url}?format=sql&dialect=duckdb&table=steps")
    assert (reply.mimetype, '"steps"' in reply.text) == ("application/sql", True)
    assert "m-1.sql" in reply.headers["Content-Disposition"]
    assert "rules" in refusal(client.get(f"{url}?format=pmml"))["detail"]
    assert "dialect" in refusal(client.get(f"{url}?format=dot&dialect=duckdb"))["errors"]


def test_pruning_reads_a_feature_that_only_an_inner_formula_uses(client):
    train(client, table(x=[1, 2, 3, 4], z=[1, 2, 1, 2], y=[0.5, 0.5, 9, 9]), **UNPRUNED)
    edited, rules = document(client), {"input_bounds": {}, "output_bounds": [None, None]}
    edited["formula_rules"] = rules | {"link": "identity"}
    for node in edited["nodes"]:
        terms = [{"feature": "z", "slope": 50, "stand_in": 0}] if "split" in node else []
        node["formulas"] = [{"intercept": node["value"], "terms": terms}]
    answer(client.post("/models/m/versions", json=edited), 201)
    validation = table(x=[1, 4], z=[2, 2], y=[4.75, 4.75])
    reply = client.post("/models/m/versions/2/prune", json={"validation": validation})
    assert answer(reply, 201)["leaves"] == 2

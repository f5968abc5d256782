"""Requests generated from the OpenAPI description get no 500, and no reply that it leaves out.

The variables EXAMPLES and SEED give a longer run, with other requests.
"""

import itertools
import os
from collections import Counter

import schemathesis
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.routes.calls import churn, homes
from tests.service.tiny import ASYNC, call, train

EXAMPLES, SEED = int(os.environ.get("EXAMPLES", 5)), int(os.environ.get("SEED", 0))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
TABLES = {
    "cart": churn(40),
    "id3": churn(40, labels=(False, True)),
    "c45": churn(40, labels=(3, 7)),
    "model_tree": homes(40),
    "ridge_tree": homes(40),
}


def stock(server, name):
    """Train a model that its alias keeps from being deleted, and give good options by route."""
    table = TABLES[name]
    lesson = {"algorithm": name, "target": "y", "data": table}
    call(server, "POST", "/train", lesson | {"model": name})
    assert call(server, "PUT", f"/models/{name}/aliases/production", {"version": 1}).ok
    cells = zip(table["columns"], ("FP64", "BYTES"), table["rows"][0], strict=False)
    inputs = [{"name": n, "shape": [1], "datatype": kind, "data": [c]} for n, kind, c in cells]
    return {
        "POST train": lesson | {"model": "new"},
        "POST predict": {"model": name, "data": table},
        "POST evaluate": {"model": name, "data": table},
        "POST compare": {"models": [name, f"{name}@1"], "data": table},
        "POST inspect": {"data": table},
        "POST prune": {"max_leaves": 1},
        "POST infer": {"inputs": inputs},
        "POST versions": call(server, "GET", f"/models/{name}/versions/1/document").json(),
        "GET export": {"format": ("rules", "sql", "dot", "onnx")[list(TABLES).index(name) % 4]},
        "PUT {alias}": {"version": 1},
    }


def aim(case, places, good, chance, extras):
    """Random names and tables stop at the first check, so put real ones beside a few options."""
    case.path_parameters = {key: places[key] for key in case.path_parameters or ()}
    if case.method != "GET" and "alias" in case.path_parameters:
        case.path_parameters["alias"] = "spare"
    drawn = (case.query or {}) | (case.body if isinstance(case.body, dict) else {})
    names = sorted(name for name in drawn if isinstance(drawn[name], str | int | float | list))
    kept = {name: drawn[name] for name in chance.sample(names, min(len(names), extras))}
    options = good.get(f"{case.method} {case.path.rpartition('/')[2]}", {})
    case.headers = {}
    if case.method in ("POST", "PUT"):
        case.query, case.media_type, case.body = {}, "application/json", options | kept
    else:
        case.query = options | kept


def statuses_of(operation, good, job_id):
    statuses, extras = Counter(), itertools.cycle((0, 1, 2, 1))

    @seed(SEED)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], derandomize=False)
    @given(
        st.one_of(operation.as_strategy(mode) for mode in GenerationMode),
        st.sampled_from(list(TABLES)),
        st.randoms(use_true_random=True),
    )
    def check(case, name, chance):
        statuses[case.call_and_validate(checks=CHECKS).status_code] += 1
        places = {"name": name, "version": "1", "alias": "production", "job_id": job_id}
        aim(case, places, good[name], chance, next(extras))
        statuses[case.call_and_validate(checks=CHECKS).status_code] += 1

    check()
    return statuses


def test_no_500_and_no_reply_outside_the_description(server):
    good = {name: stock(server, name) for name in TABLES}
    job_id = train(server, headers=ASYNC).json()["id"]
    total = Counter()
    for found in schemathesis.openapi.from_url(f"{server.url}/openapi.json").get_all_operations():
        operation = found.ok()
        statuses = statuses_of(operation, good, job_id)
        assert min(statuses) < 300 or operation.method.upper() == "DELETE", operation.label
        total += statuses
    print(f"{total.total()} requests: {dict(sorted(total.items()))}")

"""Short ways to call the API, and small tables to call it with."""

import io
import json

import numpy as np

UNPRUNED = {"pruning": "none", "min_samples_leaf": 1}


def table(**columns):
    rows = zip(
        *(np.asarray(c).tolist() if isinstance(c, np.ndarray) else c for c in columns.values()),
        strict=True,
    )
    return {"columns": list(columns), "rows": list(map(list, rows))}


def as_csv(data):
    lines = [data["columns"], *data["rows"]]
    return "".join(
        ",".join("" if c is None else str(c) for c in row) + "\n" for row in lines
    ).encode()


def upload(content):
    return io.BytesIO(content), "table.csv"


def homes(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    area, zone = rng.uniform(30, 200, rows), rng.choice(["north", "south", "007"], rows)
    price = 3 * area + 80 * (zone == "north") + rng.normal(0, 10, rows)
    return table(area=area, zone=zone, y=price)


def churn(rows=120, seed=0, labels=("no", "yes")):
    rng = np.random.default_rng(seed)
    months, plan = rng.uniform(0, 48, rows), rng.choice(["basic", "plus"], rows)
    leaves = (months + 15 * (plan == "plus") + rng.normal(0, 4, rows) < 28).tolist()
    return table(months=months, plan=plan, y=[labels[left] for left in leaves])


def answer(reply, status=200):
    assert reply.status_code == status, reply.text
    return reply.json


def refusal(reply, status=422):
    problem = answer(reply, status)
    assert reply.mimetype == "application/problem+json"
    assert problem["status"] == status
    return problem


def post(client, path, **body):
    return client.post(
        path, data=json.dumps({"model": "m"} | body), content_type="application/json"
    )


def train(client, data, **options):
    return answer(post(client, "/train", **{"target": "y", "data": data} | options), 201)


def predict(client, **body):
    return answer(post(client, "/predict", **body))


def document(client, version="latest", model="m"):
    return answer(client.get(f"/models/{model}/versions/{version}/document"))


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]

"""The smallest useful model: it predicts one number, by which a test can tell versions apart."""

import requests

ASYNC = {"Prefer": "respond-async"}


def training(name="m", value=1, **options):
    rows = [{"x": 0, "y": value}, {"x": 1, "y": value + 0.5}]
    fixed = {"target": "y", "task": "regression", "pruning": "none", "min_samples_leaf": 1}
    return {"model": name, "data": rows, **fixed, **options}


def question(name="m", **options):
    return {"model": name, "row": {"x": 0}, **options}


def call(server, method, path, body=None, **details):
    """A request to a real server, on a new connection."""
    return requests.request(method, server.url + path, json=body, timeout=60, **details)


def train(server, name="m", value=1, **details):
    return call(server, "POST", "/train", training(name, value), **details)


def predict(server, name="m", **options):
    return call(server, "POST", "/predict", question(name, **options)).json()

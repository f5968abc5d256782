import errno
import json
from urllib.parse import unquote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from service.errors import BusyError
from tests.servers import free_port
from tests.service.tiny import question, training


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("a secret"), 500),
        (MemoryError(), 503),
        (OSError(errno.ENOSPC, "a secret"), 503),
        (BusyError("Wait."), 429),
    ],
)
def test_every_failure_is_a_problem_document(app, client, caplog, error, status):
    @app.get("/fail")
    def fail():
        raise error

    reply = client.get("/fail")
    assert (reply.status_code, reply.mimetype) == (status, "application/problem+json")
    assert list(reply.json) == ["title", "status", "detail"]
    assert "secret" not in reply.text
    assert ("Retry-After" in reply.headers) == (status != 500)
    if status == 500:
        assert caplog.records[-1].request_id == reply.headers["X-Request-Id"]


def test_routing_errors_have_the_same_shape(client):
    assert client.get("/nowhere").json["status"] == 404
    reply = client.get("/train")
    assert (reply.json["status"], "POST" in reply.allow) == (405, True)
    assert list(client.get("/v2/nowhere").json) == ["error"]


def test_a_caller_s_request_id_is_kept_if_it_is_plain(client):
    def answered(sent):
        return client.get("/models", headers={"X-Request-Id": sent}).headers["X-Request-Id"]

    assert answered("trace-1") == "trace-1"
    made = {answered(sent) for sent in ('"}{', "x" * 200, "")}
    assert [len(one) for one in made] == [16] * 3


def test_metrics_count_by_route_and_model_and_callers_invent_no_label(client):
    client.post("/train", json=training("counted"))
    client.post("/predict", json={"model": "counted", "data": [{"x": 0}, {"x": 7}, {"x": 8}]})
    client.post("/predict", json={"model": "invented", "row": {}})
    client.open("/invented", method="INVENTED")
    text = client.get("/metrics").text
    found = {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert found["treeserve_requests_total", "POST", "counted", "/predict", "200"] == 1
    assert found["treeserve_requests_total", "POST", "counted", "/train", "201"] == 1
    assert found["treeserve_predicted_rows_total", "counted"] == 3
    assert found["treeserve_prediction_warnings_total", "outside_range", "counted"] == 2
    assert found["treeserve_jobs", "queued"] == found["treeserve_trainings", "waiting"] == 0
    assert "invented" not in text.lower()


def test_where_the_store_is_reaches_the_log_but_no_probe_or_predictor(make_client, caplog):
    port = free_port()
    client = make_client(store=f"postgresql://user@127.0.0.1:{port}/models")
    hidden = [
        client.get("/health/ready"),
        client.post("/predict", json=question()),
        client.get("/v2/models/m"),
    ]
    assert [(reply.status_code, str(port) in reply.text) for reply in hidden] == [(503, False)] * 3
    assert str(port) in caplog.text
    assert str(port) in client.get("/models").text


def test_the_log_shows_a_path_as_it_was_sent(make_client, capfd):
    client, path = make_client(log_level="info"), "/models/%C3%85%0A%FF"
    client.get("/", environ_overrides={"PATH_INFO": unquote(path, "latin-1")})
    client.application.extensions["treeserve"].request_log.flush()
    assert json.loads(capfd.readouterr().err)["path"] == path

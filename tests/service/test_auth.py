import re

import pytest

from core.problems import InputError
from service.auth import check_exposure
from service.settings import Settings
from tests.service.tiny import question, training

OPEN = {"/", "/docs", "/openapi.json", "/health/live", "/health/ready"}
OPEN |= {"/v2/health/live", "/v2/health/ready"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture
def locked(make_client):
    return make_client(api_key="all-powerful\n", predict_key="only-predicts")


def test_every_route_is_closed_unless_it_is_meant_to_be_open(locked):
    for rule in locked.application.url_map.iter_rules():
        path = re.sub("<[^>]+>", "1", rule.rule)
        is_open = path in OPEN or path.startswith(("/docs/", "/web/"))
        predicts = path in ("/predict", "/metrics") or path.startswith("/v2")
        for method in rule.methods:
            without, with_weak_key = (
                locked.open(path, method=method, headers=headers).status_code
                for headers in ({}, bearer("only-predicts"))
            )
            assert (without == 401) != is_open, (method, path)
            assert (with_weak_key == 403) != (is_open or predicts), (method, path)


def test_each_key_does_its_work(locked):
    headers = {"Authorization": "bearer all-powerful", "Host": "models.example.com"}
    assert locked.post("/train", json=training(), headers=headers).status_code == 201
    assert locked.post("/predict", json=question(), headers=bearer("only-predicts")).json["version"]


def test_near_misses_are_refused(locked):
    for header in ("", "Bearer", "Bearer all", "Bearer all-powerful!", "Basic all-powerful", "é é"):
        reply = locked.get("/models", headers={"Authorization": header})
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    for path in ("/docs/../models", "/web/../models", "/v2/../models", "//models"):
        assert locked.get(path, headers=bearer("only-predicts")).status_code in (403, 404)
    assert list(locked.get("/v2").json) == ["error"]


def test_a_predict_key_alone_still_closes_the_server(make_client):
    client = make_client(predict_key="only-predicts")
    assert client.get("/models", headers=bearer("")).status_code == 401


def test_without_a_key_only_this_machine_s_own_pages_are_answered(client):
    for headers, status in (
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "LOCALHOST", "Sec-Fetch-Site": "none"}, 200),
        ({"Host": "rebound.example.com", "Origin": "http://rebound.example.com"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ):
        environ = {f"HTTP_{k.upper().replace('-', '_')}": v for k, v in headers.items()}
        assert client.get("/models", environ_overrides=environ).status_code == status, headers
    assert client.get("/openapi.json", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert client.get("/health/ready", headers={"Host": "192.0.2.7"}).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "models.example.com"])
def test_no_start_beyond_loopback_without_the_api_key(host):
    with pytest.raises(InputError, match=r"TREESERVE_API_KEY.*token_urlsafe"):
        check_exposure(Settings(host=host, predict_key="not enough"))
    check_exposure(Settings(host=host, api_key="enough"))


@pytest.mark.parametrize(("api", "predict"), [("same", "same"), ("clé", ""), (" ", "")])
def test_keys_that_cannot_work_are_refused(api, predict):
    with pytest.raises(InputError, match="KEY must"):
        check_exposure(Settings(api_key=api, predict_key=predict))

"""What holds only if real workers, in processes of their own, agree."""

import json
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from service.app import create_app
from service.context import Context
from service.settings import Settings
from tests.servers import ROOT, TREESERVE, Server, environment, wait_until
from tests.service.tiny import call, predict, question, train, training


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), max_bytes=1_000_000) as running:
        wait_until(lambda: len(psutil.Process(running.pid).children()) == 2)
        yield running


def test_twenty_trainings_at_once_get_a_version_each(server):
    with ThreadPoolExecutor(20) as pool:
        numbers = list(pool.map(lambda i: train(server, "many", i).json()["version"], range(20)))
    assert sorted(numbers) == list(range(1, 21))
    assert [predict(server, "many", version=n)["prediction"] for n in numbers] == list(range(20))
    assert 'model="many",route="/train",status="201"} 20.0' in call(server, "GET", "/metrics").text


def test_every_worker_follows_an_alias_and_a_deletion_at_once(server):
    def answers(**options):
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda _: predict(server, "moved", **options), range(100))
            return {reply.get("version") for reply in replies}

    train(server, "moved")
    call(server, "PUT", "/models/moved/aliases/production", {"version": 1})
    train(server, "moved")
    train(server, "moved")
    assert (answers(), answers(version=3)) == ({1}, {3})
    call(server, "PUT", "/models/moved/aliases/production", {"version": 2})
    call(server, "DELETE", "/models/moved/versions/3")
    assert (answers(), answers(version=3)) == ({2}, {None})
    assert train(server, "moved").json()["version"] == 4


def test_bad_input_gets_a_4xx_and_stores_nothing(server):
    def status(path, body=None, **details):
        return call(server, "POST", path, body, **details).status_code

    train(server, "good")
    for name in ("../x", "a/b", "", "x" * 10_000):
        assert train(server, name).status_code == 422
    too_long = call(server, "GET", "/models/" + "x" * 10_000)
    assert too_long.headers["Content-Type"] == "application/problem+json"
    assert too_long.json()["status"] == 414
    rows = iter([b"x,y\n", *[b"1,2.5\n" * 10_000] * 17])
    assert status("/train?model=bad&target=y", data=rows) == 413
    assert 400 <= status("/train", data=b'{"data":' + b"[" * 100_000) < 500
    for options in ({"max_depth": 2.7}, {"max_dept": 3}, {"data": []}):
        assert status("/train", training("bad", **options)) == 422
    assert list(predict(server, "good", version=True)["errors"]) == ["version"]
    assert (
        call(server, "POST", "/predict", {"model": "good", "data": []}).json()["predictions"] == []
    )
    document = call(server, "GET", "/models/good/versions/1/document").json()
    for children in ([0, 0], [1, 99]):
        document["nodes"][0]["children"] = children
        assert status("/models/bad/versions", document) == 422
    assert call(server, "GET", "/models/bad").status_code == 404


def test_a_taken_port_is_one_clear_line(server, tmp_path):
    settings = environment(store=tmp_path, port=server.settings["port"])
    run = subprocess.run([*TREESERVE, "serve"], cwd=ROOT, env=settings, capture_output=True)
    assert (run.returncode, run.stderr.count(b"\n"), b"--port" in run.stderr) == (1, 1, True)


def test_sigterm_lets_a_request_finish_and_the_log_keeps_no_key(tmp_path):
    body = b"x,y\n0,0.1\n1,0.7\n"
    head = (
        "POST /train?model=m&target=y HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: last\r\n"
        f"Authorization: Bearer right-key\r\nContent-Length: {len(body)}\r\nConnection: close\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    with Server(tmp_path, workers=1, api_key="right-key") as server:
        assert train(server, headers={"Authorization": "Bearer wrong-key"}).status_code == 401
        address = "127.0.0.1", server.settings["port"]
        with socket.create_connection(address, 30) as broken:
            broken.sendall(head.replace("Authorization:", "Authorization").encode())
            assert broken.recv(12) == b"HTTP/1.1 400"
        connection = socket.create_connection(address, 30)
        with connection, connection.makefile("rb") as reply:
            connection.sendall(head.encode())
            assert reply.readline() + reply.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
            server.process.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(0.5)
            connection.sendall(body)
            assert reply.readline() == b"HTTP/1.1 201 CREATED\r\n"
        assert server.process.wait(30) == 0
        expected = {"request_id": "last", "path": "/train", "status": 201, "model": "m"}
        assert server.log()[-1].items() >= expected.items()
        assert "-key" not in server.output()


def test_one_connection_may_mix_rows_errors_trainings_and_pipelined_requests(server):
    def request(path, value):
        body = json.dumps(value)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        return (head + body).encode()

    def reply():
        headers = dict(
            line.lower().partition(b": ")[::2] for line in iter(stream.readline, b"\r\n")
        )
        answer = json.loads(stream.read(int(headers[b"content-length"])))
        return answer.get("prediction", answer.get("status", "trained"))

    def ask(*pieces):
        for piece in pieces:
            connection.sendall(piece)
            time.sleep(0.02)
        return reply()

    row, unknown = request("/predict", question("kept")), request("/predict", question("none"))
    connection = socket.create_connection(("127.0.0.1", server.settings["port"]), 30)
    with connection, connection.makefile("rb") as stream:
        for value in (3, 4):
            assert ask(request("/train", training("kept", value))) == "trained"
            assert [ask(row), ask(unknown), ask(row[:-5], row[-5:])] == [value, 404, value]
            assert [ask(row + unknown + row), reply(), reply()] == [value, 404, value]


def test_no_thread_is_made_before_the_workers_fork(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(threading.Thread, "__init__", lambda self, *_, **__: made.append(self))
    create_app(Context(Settings(store=str(tmp_path)), tmp_path))
    assert not made

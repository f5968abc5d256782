"""Processes die, and nothing that was acknowledged is lost."""

import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pyarrow as pa
import pytest
import requests

from service.operations.loading import load_model
from service.replies import arrow_bytes
from service.store import Store
from tests.servers import Server, wait_until
from tests.service.tiny import call, predict, train

KILLS = int(os.environ.get("KILLS", 5))
ASYNC = {"Prefer": "respond-async"}


def test_sigkill_during_writes_loses_nothing_and_leaves_nothing_partial(tmp_path):
    """Every fifth kill takes the whole server; the others take one worker or both."""
    chance, values, done = random.Random(0), itertools.count(), threading.Event()
    acknowledged, jobs = {}, {}

    def insist(value, **headers):
        while True:
            with suppress(requests.RequestException):
                return train(server, value=value, headers={"Idempotency-Key": str(value)} | headers)
            time.sleep(0.05)

    def write():
        while not done.is_set():
            if (value := next(values)) % 50:
                acknowledged[value] = insist(value).json()["version"]
            elif (accepted := insist(value, **ASYNC)).status_code != 429:
                jobs[value] = accepted.headers["Location"]

    settings = {"job_lease_seconds": 1, "job_attempts": KILLS + 1, "log_level": "warning"}
    with Server(tmp_path, **settings) as server, ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write) for _ in range(4)]
        try:
            for kill in range(1, KILLS + 1):
                so_far = len(acknowledged)
                wait_until(lambda: len(acknowledged) > so_far + 4)  # noqa: B023
                time.sleep(chance.uniform(0, 0.1))
                if kill % 5 == 0:
                    server.kill()
                    server.start()
                    continue
                workers = psutil.Process(server.pid).children()
                for worker in chance.sample(workers, chance.randint(1, len(workers))):
                    with suppress(psutil.NoSuchProcess):
                        worker.kill()
        finally:
            done.set()
        for writer in writers:
            writer.result()
        for value, path in jobs.items():
            result = wait_until(lambda: call(server, "GET", path).json().get("result"))  # noqa: B023
            acknowledged[value] = result["version"]

    # Each request was retried until it was answered, so the store holds these and no others.
    assert sorted(acknowledged.values()) == list(range(1, len(acknowledged) + 1))
    with Store(str(tmp_path)) as store:
        assert store.resolve("m") == len(acknowledged)
        for value, number in acknowledged.items():
            model = load_model(store.document("m", number)).model
            assert model.predict(np.zeros((1, 1))).values[0] == value
        with store.database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    print(f"{KILLS} kills, {len(acknowledged)} versions, {len(jobs)} of them by jobs")


class TestReplicasOnPostgreSQL:
    @pytest.fixture(scope="class")
    def replicas(self, postgres):
        url = postgres.new_database()
        pair = [Server(url, workers=1, job_lease_seconds=1) for _ in range(2)]
        try:
            for replica in pair:
                replica.launch()
            yield [replica.wait() for replica in pair]
        finally:
            for replica in pair:
                replica.kill()

    def test_each_answers_by_the_other_s_writes(self, replicas):
        for number, (writer, reader) in enumerate([replicas, replicas[::-1]] * 3, 1):
            train(writer, "shared", number)
            assert predict(reader, "shared", version="latest")["prediction"] == number
            call(writer, "PUT", "/models/shared/aliases/production", {"version": number})
            assert predict(reader, "shared")["version"] == number

    def test_they_ride_out_a_restart_of_the_database(self, replicas, postgres):
        first, second = replicas
        train(first, "steady", 7)
        predict(second, "steady")
        postgres.stop()
        try:
            for refused in (train(first, "steady"), call(first, "GET", "/health/ready")):
                assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
            assert call(first, "GET", "/health/live").ok
            assert call(first, "GET", "/metrics").ok
            assert predict(second, "steady")["prediction"] == 7
        finally:
            postgres.start()
        assert train(first, "steady", 8).json()["version"] == 2
        assert predict(second, "steady")["prediction"] == 8

    def test_one_takes_over_the_job_of_the_other(self, replicas):
        def training_replica():
            for replica in replicas:
                # A worker has children only once it trains a large table.
                if any(worker.children() for worker in psutil.Process(replica.pid).children()):
                    return replica

        steps = np.arange(1_600_000) // 400_000
        table = arrow_bytes(pa.table({"x": steps.astype(np.int8), "y": steps.astype(np.int8)}))
        path = "/train?model=large&target=y&task=regression&pruning=none"
        job = call(replicas[0], "POST", path, data=table, headers=ASYNC).headers["Location"]
        victim = wait_until(training_replica)
        victim.kill()
        (survivor,) = (replica for replica in replicas if replica is not victim)
        result = wait_until(lambda: call(survivor, "GET", job).json().get("result"))
        assert (result["rows"], result["leaves"]) == (1_600_000, 4)
        assert call(survivor, "GET", job).json()["attempts"] == 2
        assert len(call(survivor, "GET", "/models/large").json()["versions"]) == 1

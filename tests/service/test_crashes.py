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
import requests

from service.operations.loading import load_model
from service.store import Store
from tests.servers import Server, wait_until
from tests.service.tiny import ASYNC, call, train

KILLS = int(os.environ.get("KILLS", 5))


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

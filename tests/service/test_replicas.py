"""Two servers on one PostgreSQL."""

import numpy as np
import psutil
import pyarrow as pa
import pytest

from service.replies import arrow_bytes
from tests.servers import Server, wait_until
from tests.service.tiny import ASYNC, call, predict, train


@pytest.fixture(scope="module")
def replicas(postgres):
    url = postgres.new_database()
    pair = [Server(url, workers=1, job_lease_seconds=1) for _ in range(2)]
    try:
        for replica in pair:
            replica.launch()
        yield [replica.wait() for replica in pair]
    finally:
        for replica in pair:
            replica.kill()


def test_each_answers_by_the_other_s_writes(replicas):
    for number, (writer, reader) in enumerate([replicas, replicas[::-1]] * 3, 1):
        train(writer, "shared", number)
        assert predict(reader, "shared", version="latest")["prediction"] == number
        call(writer, "PUT", "/models/shared/aliases/production", {"version": number})
        assert predict(reader, "shared")["version"] == number


def test_they_ride_out_a_restart_of_the_database(replicas, postgres):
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


def test_one_takes_over_the_job_of_the_other(replicas):
    def training_replica():
        for replica in replicas:
            # A worker has children only once it trains a large table.
            if any(worker.children() for worker in psutil.Process(replica.pid).children()):
                return replica
        return None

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

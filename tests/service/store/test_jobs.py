from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import func, select, update

from core.problems import InputError
from service.errors import BusyError, ConflictError, NotFoundError
from service.jobs.submission import Submission
from service.store import Retry, jobs, tables
from service.store.jobs import JobQueue
from tests.service.store.drafts import draft

SUBMISSION = Submission("m", {"target": "y"}, {"data": b"0123456789" * 3, "validation": b""})


@pytest.fixture
def queue(store, settings):
    return JobQueue(store.database, replace(settings, max_trainings=1, max_queue=2, job_attempts=2))


def let_time_run_out(store):
    with store.database.writing() as connection:
        connection.execute(update(tables.jobs).values(expires=0))


def chunks(store):
    with store.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(tables.uploads))


def test_a_job_from_upload_to_version(queue, store, monkeypatch):
    monkeypatch.setattr(jobs, "CHUNK_BYTES", 8)
    job_id = queue.submit(SUBMISSION)
    assert (queue.offer(), chunks(store)) == ((job_id, 30), 5)
    claim = queue.claim(job_id)
    assert queue.submission(claim) == (SUBMISSION, None)
    assert queue.renew(claim, 0.5)
    assert queue.status(job_id).items() >= {"state": "running", "progress": 0.5}.items()
    assert queue.offer() is None
    assert queue.succeed(claim, draft(), None)
    job = queue.status(job_id)
    assert (job["state"], job["progress"], job["result"]) == ("succeeded", 1, store.summary("m"))
    assert chunks(store) == 0
    with pytest.raises(ConflictError, match="already succeeded"):
        queue.cancel(job_id)


def test_only_one_of_many_servers_gets_a_job(queue):
    job_id = queue.submit(SUBMISSION)
    with ThreadPoolExecutor(6) as pool:
        assert len([claim for claim in pool.map(queue.claim, [job_id] * 6) if claim]) == 1


def test_a_server_that_lost_its_lease_publishes_nothing(queue, store):
    job_id = queue.submit(SUBMISSION)
    frozen = queue.claim(job_id)
    let_time_run_out(store)
    successor = queue.claim(queue.offer().id)
    assert not queue.renew(frozen, 0.9)
    assert not queue.succeed(frozen, draft("late"), None)
    queue.fail(frozen, {})
    assert queue.succeed(successor, draft("successor"), None)
    assert [brief["description"] for brief in store.versions("m")] == ["successor"]


def test_crashes_use_up_attempts_and_shutdowns_do_not(queue, store):
    job_id = queue.submit(SUBMISSION)
    for crashed in (False, False, False, True):
        queue.release(queue.claim(job_id), crashed=crashed)
    assert queue.claim(job_id)
    let_time_run_out(store)
    assert queue.claim(job_id) is None
    assert "died 2 times" in queue.status(job_id)["error"]["detail"]
    assert (queue.offer(), chunks(store)) == (None, 0)


def test_a_cancelled_job_publishes_nothing(queue, store):
    job_id = queue.submit(SUBMISSION)
    claim = queue.claim(job_id)
    assert [queue.cancel(job_id)["state"] for _ in range(2)] == ["cancelled"] * 2
    assert queue.submission(claim) is None
    assert not queue.succeed(claim, draft(), None)
    assert (store.models(), chunks(store)) == ([], 0)


def test_retries_share_one_job_until_it_fails(queue):
    retry = Retry("key", "request")
    with ThreadPoolExecutor(3) as pool:
        (job_id,) = set(pool.map(lambda _: queue.submit(SUBMISSION, retry), range(3)))
    assert queue.counts() == {"queued": 1, "running": 0}
    with pytest.raises(InputError, match="different request"):
        queue.submit(SUBMISSION, Retry("key", "another"))
    queue.fail(queue.claim(job_id), {"status": 503})
    assert queue.submit(SUBMISSION, retry) != job_id


def test_the_queue_is_bounded_and_old_jobs_are_forgotten(queue, store):
    first, second, _ = (queue.submit(SUBMISSION) for _ in range(3))
    with pytest.raises(BusyError, match="3 jobs"):
        queue.submit(SUBMISSION)
    queue.cancel(first)
    queue.sweep()
    assert queue.status(first)["state"] == "cancelled"
    let_time_run_out(store)
    queue.sweep()
    for job_id in (first, "\0", ""):
        with pytest.raises(NotFoundError):
            queue.status(job_id)
    assert queue.offer().id == second


def test_an_upload_that_broke_off_is_never_run_and_is_swept(queue, store):
    class Dying(bytes):
        def __getitem__(self, _):
            raise SystemExit

    with pytest.raises(SystemExit):
        queue.submit(Submission("m", {}, {"data": b"whole", "validation": Dying(b"half")}))
    assert (queue.offer(), chunks(store)) == (None, 1)
    let_time_run_out(store)
    queue.sweep()
    assert chunks(store) == 0


def test_a_job_s_key_lasts_as_long_as_its_version(queue, store):
    retry = Retry("key", "request")
    for version in (1, 2):
        job_id = queue.submit(SUBMISSION, retry)
        queue.succeed(queue.claim(job_id), draft(), retry)
        assert queue.submit(SUBMISSION, retry) == job_id
        assert queue.status(job_id)["result"]["version"] == version
        store.delete_model("m")
    store.publish("m", draft(), retry)
    with pytest.raises(InputError, match="different request"):
        queue.submit(SUBMISSION, Retry("key", "another"))

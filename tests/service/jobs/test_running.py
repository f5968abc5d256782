import multiprocessing
import os
from dataclasses import replace

import pytest

from core.problems import InputError
from service.errors import UnavailableError
from service.jobs.line import Line
from service.jobs.runner import JobRunner
from service.jobs.submission import Submission
from service.jobs.trainer import SMALL_CELLS, Trainer
from service.readers.errors import TooLargeError
from service.store.jobs import JobQueue
from tests.servers import wait_until
from tests.service.jobs.operations import scripted

LARGE = SMALL_CELLS + 1


def asking(**options):
    return Submission("m", options, {"data": b"rows"})


@pytest.fixture
def settings(settings):
    return replace(settings, max_trainings=1, job_attempts=2)


@pytest.fixture
def line(tmp_path, settings):
    return Line(tmp_path / "line", settings)


@pytest.fixture
def trainer(line, settings):
    return Trainer(scripted, line, settings)


@pytest.fixture
def queue(store, settings):
    return JobQueue(store.database, settings)


@pytest.fixture
def runner(queue, trainer):
    running = JobRunner(queue, trainer)
    running.start()
    yield running
    running.stop()


@pytest.fixture
def submit(queue, runner):
    def submit(**options):
        job_id = queue.submit(asking(**options))
        runner.wake()
        return job_id

    return submit


def reach(queue, job_id, **wanted):
    wait_until(lambda: queue.status(job_id).items() >= wanted.items())
    return queue.status(job_id)


def test_a_small_training_runs_in_place(trainer):
    assert trainer.run_now(asking()).summary == {"pid": os.getpid(), "max_cells": SMALL_CELLS}


def test_a_small_upload_of_a_large_table_moves_to_a_child(trainer, line):
    document, summary = trainer.run_now(asking(cells=LARGE))
    assert (document, summary["pid"] != os.getpid()) == (b"rows", True)
    assert line.split() == ([], [])


def test_a_table_past_the_real_limit_is_refused_by_that_limit(trainer, settings, monkeypatch):
    monkeypatch.setattr("service.jobs.trainer.run_in_child", None)
    with pytest.raises(TooLargeError):
        trainer.run_now(asking(cells=settings.max_cells + 1))


def test_a_child_s_refusal_arrives_whole(trainer):
    with pytest.raises(InputError, match="No such column") as refusal:
        trainer.run_now(asking(cells=LARGE, then="refuse"))
    assert refusal.value.field == "target"


def test_failed_jobs_say_why_but_give_no_internals_away(queue, submit, store):
    refused, broken = submit(then="refuse"), submit(then="break")
    assert reach(queue, refused, state="failed")["error"]["errors"] == {
        "target": ["No such column."]
    }
    error = reach(queue, broken, state="failed")["error"]
    assert (error["status"], "a bug" in error["detail"]) == (500, False)
    assert store.models() == []


def test_a_job_that_kills_its_process_is_given_up(queue, submit):
    job = reach(queue, submit(cells=LARGE, then="die"), state="failed")
    assert (job["attempts"], job["error"]["status"]) == (2, 503)


@pytest.mark.parametrize("cells", [0, LARGE])
def test_cancelling_stops_the_work_and_lets_the_next_job_run(queue, submit, line, cells):
    first = submit(cells=cells, then="linger")
    reach(queue, first, state="running", progress=0.5)
    second = submit()
    wait_until(lambda: line.split()[1])
    assert queue.status(second)["state"] == "queued"
    queue.cancel(first)
    assert reach(queue, second, state="succeeded")["result"]["version"] == 1
    assert multiprocessing.active_children() == []


def test_a_stopping_worker_hands_its_job_back(queue, submit, runner):
    job_id = submit(then="linger")
    reach(queue, job_id, state="running", progress=0.5)
    runner.stop()
    assert queue.status(job_id).items() >= {"state": "queued", "attempts": 0}.items()


def failing(method, away):
    def call(*arguments):
        if away():
            raise UnavailableError("The disk is full.")
        return method(*arguments)

    return call


def test_a_result_waits_for_a_store_that_is_away(queue, submit, monkeypatch):
    tries = []
    monkeypatch.setattr("service.jobs.runner.POLL_SECONDS", 0.01)
    queue.renew = failing(queue.renew, lambda: len(tries) < 40)
    queue.succeed = failing(queue.succeed, lambda: tries.append(1) or len(tries) < 40)
    assert reach(queue, submit(), state="succeeded")["attempts"] == 1


def test_a_result_that_does_not_fit_fails_its_job_with_that_cause(queue, submit, monkeypatch):
    monkeypatch.setattr("service.jobs.runner.POLL_SECONDS", 0.01)
    queue.succeed = failing(queue.succeed, lambda: True)
    job = reach(queue, submit(), state="failed")
    assert (job["attempts"], job["error"]["detail"]) == (1, "The disk is full.")


def test_a_job_takes_one_place_however_many_workers_are_offered_it(trainer, line):
    with line.join(1, 1), trainer.reserve(4):
        assert trainer.reserve(4) is None
        assert len(line.split()[1]) == 1

import os
from dataclasses import replace

import pytest

from service.errors import BusyError
from service.jobs.line import Line


@pytest.fixture
def line(tmp_path, settings):
    limits = replace(settings, max_trainings=2, training_bytes=100, max_queue=2)
    return Line(tmp_path / "line", limits)


def turns(line):
    return tuple([entry.memory for entry in group] for group in line.split())


def test_count_and_queue_are_bounded(line):
    first, *_ = (line.join(memory, refusable=True) for memory in (1, 2, 3, 4))
    assert turns(line) == ([1, 2], [3, 4])
    with pytest.raises(BusyError, match="4 trainings"):
        line.join(5, refusable=True)
    first.leave()
    line.join(5, refusable=True)
    assert turns(line) == ([2, 3], [4, 5])


def test_memory_is_bounded_and_the_small_do_not_overtake(line):
    first, huge, _ = (line.join(memory) for memory in (60, 500, 1))
    assert turns(line) == ([60], [500, 1])
    first.leave()
    assert turns(line) == ([500], [1])
    huge.leave()
    assert turns(line) == ([1], [])


def test_waiting_uploads_are_bounded_too(line):
    line.join(100)
    line.join(100, upload=60, refusable=True)
    with pytest.raises(BusyError):
        line.join(100, upload=60, refusable=True)


def test_needing_more_memory_means_waiting_again(line):
    growing, other = line.join(10), line.join(20)
    seen = []
    growing.wait(lambda: (seen.append(turns(line)), other.leave()), memory=90)
    assert seen == [([20], [90])]
    growing.leave()
    assert turns(line) == ([], [])


def test_a_dead_worker_s_places_are_freed(line):
    line.join(1)
    line.forget(os.getpid() + 1)
    assert turns(line) == ([1], [])
    line.forget(os.getpid())
    assert turns(line) == ([], [])

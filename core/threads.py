"""One pool of threads for all kernels, which run without the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS
FEWEST_SHARED_CELLS = 40_000
"""Below this, waking a thread takes longer than the work."""
_FEWEST_SHARED_ROWS = 8192

_this_thread = threading.local()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="kernel")


# Threads do not survive a fork.
os.register_at_fork(after_in_child=_pool.cache_clear)


def free_threads() -> int:
    """How many threads a `parallel_map` would use here: a nested call stays on its own."""
    return 1 if getattr(_this_thread, "busy", False) else THREADS


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], cells: int = FEWEST_SHARED_CELLS
) -> list[Result]:
    """Apply `work` to each item across the cores, unless it covers too few `cells` in all."""
    if len(items) < 2 or cells < FEWEST_SHARED_CELLS or free_threads() == 1:
        return [work(item) for item in items]
    waiting = iter(list(enumerate(items)))
    results: dict[int, Result] = {}

    def drain() -> None:
        _this_thread.busy = True
        try:
            for index, item in waiting:
                results[index] = work(item)
        finally:
            _this_thread.busy = False
            list(waiting)  # After a failure, leave the other threads nothing to start.

    # The caller works too, so a short job never queues behind a long one that holds the pool.
    helpers = [_pool().submit(drain) for _ in range(min(THREADS, len(items)) - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(items))]


def spans(length: int, parts: int) -> list[tuple[int, int]]:
    """Cut 0..length into at most `parts` even (start, end) pieces."""
    parts = max(1, min(parts, length))
    return list(pairwise(length * part // parts for part in range(parts + 1)))


def over_rows(work: Callable[[int, int], None], rows: int) -> None:
    """Call `work` with (start, end) spans that cover the rows, across the cores if many."""
    if rows < 2 * _FEWEST_SHARED_ROWS:
        work(0, rows)
    else:
        parts = min(2 * THREADS, rows // _FEWEST_SHARED_ROWS)
        parallel_map(lambda span: work(*span), spans(rows, parts))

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

_this_thread = threading.local()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="kernel")


# Threads do not survive a fork.
os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `work` to each item across the cores. A nested call stays on its own thread."""
    if THREADS == 1 or len(items) < 2 or getattr(_this_thread, "busy", False):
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

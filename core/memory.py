"""Handing freed memory back to the system."""

import ctypes

# glibc keeps what each thread frees for that thread, so the peaks of successive stages add up.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_freed_memory() -> None:
    if _malloc_trim:
        _malloc_trim(0)

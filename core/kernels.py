"""How kernels are compiled and cached."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

TOLERANCE = 1e-10
"""Two figures that differ by less than this share of their scale are tied."""

# numba compiles a function anew for each literal that it is passed. These hide the literal.
any_int = cast(Callable[[int], int], np.int64)
any_bool = cast(Callable[[bool], bool], np.bool_)


def _cache_folder() -> Path:
    # numba misses a change to a callee or constant in another file, so the folder is keyed by
    # every file that imports this one. Constants that kernels read must live in such a file.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    key = hashlib.sha256(b"".join(text for text in sources if b"core.kernels" in text))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treeserve")
    return Path(root) / f"kernels-{key.hexdigest()[:16]}"


_CACHE_FOLDER = _cache_folder()


def _compile(function: Function, **flags: object) -> Function:
    numba.config.CACHE_DIR = str(_CACHE_FOLDER)
    return cast(
        Function,
        numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **flags)(function),
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It checks no bounds, and allocates nothing.

    Without allocation numba can drop its atomic reference counts, which otherwise cost more than
    the work in a small node, and compiles several times faster. Callers pass in the space.
    """
    return _compile(function, cache=True, _nrt=False)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile a small function that kernels call once per row."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def spliced(function: Function) -> Function:
    """Paste a large function into its only caller, so that it is compiled once and not twice."""
    return _compile(function, inline="always")


def summing(function: Function) -> Function:
    """As `subroutine`, but sums may be reordered to use vector instructions. NaN stays sound."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, fastmath={"reassoc", "contract"})

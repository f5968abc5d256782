"""pyarrow, loaded so that it leaves pandas alone."""

import sys

import pyarrow as pa
import pyarrow.compute as pc

from core.arrays import Flags

__all__ = ["flags", "matches", "pa", "pc"]


class _PandasHider:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


# The first time that pyarrow converts a Python value it imports pandas, if installed, which costs
# each worker 50 MB and half a second. It looks only once, so pandas is hidden for that one look.
sys.meta_path.insert(0, _hider := _PandasHider())
try:
    pa.array([0])
finally:
    sys.meta_path.remove(_hider)


def flags(booleans: pa.Array) -> Flags:
    """An Arrow mask as a writable numpy one, with null as false."""
    filled = booleans.fill_null(False) if booleans.null_count else booleans
    mask: Flags = filled.to_numpy(zero_copy_only=False)
    return mask


def matches(texts: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))

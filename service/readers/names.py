"""Finding a column by the name that a user gave."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property

from core.problems import InputError
from service.readers.arrow import pa
from service.readers.cells import Cells
from service.readers.errors import listed, quoted

_LONGEST_COMPARED = 100
_INVISIBLE = "\0\u200b\ufeff "


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().strip(_INVISIBLE))


def near_misses(name: str, others: Iterable[str]) -> list[str]:
    """Those of `others` that may be `name` mistyped, the nearest first."""

    def key(text: str) -> str:
        return "".join(filter(str.isalnum, text[:_LONGEST_COMPARED].casefold())) or text

    by_key = {key(other): other for other in others}
    return [by_key[near] for near in get_close_matches(key(name), by_key, cutoff=0.75)]


class Names:
    """An exact match wins, and otherwise the only one regardless of letter case."""

    def __init__(self, cells: Cells, taken: Collection[str] = ()) -> None:
        """`taken` are names that stand for themselves, and so for no other."""
        self.cells, self.taken = cells, taken
        self.positions: dict[str, list[int]] = defaultdict(list)
        for position in range(len(cells.names)):
            self.positions[cells.name(position)].append(position)

    @cached_property
    def free(self) -> list[str]:
        return [name for name in self.positions if name not in self.taken]

    @cached_property
    def _free_by_case(self) -> dict[str, list[str]]:
        by_case = defaultdict(list)
        for name in self.free:
            by_case[name.casefold()].append(name)
        return by_case

    def find_all(self, name: str, field: str, wanted: str = "") -> list[int]:
        """The columns of that name. `wanted` says why it is looked for, should there be none."""
        if found := self.positions.get(name) or self.positions.get(name := clean(name)):
            return found
        alike = self._free_by_case.get(name.casefold(), [])
        if len(alike) == 1:
            return self.positions[alike[0]]
        if alike:
            hint = f"It could mean any of {listed(alike)}: match the letter case."
        elif near := near_misses(name, self.free):
            hint = f"Did you mean {quoted(near[0])}?"
        else:
            hint = f"The columns are {listed(list(self.positions)) or 'none'}."
        raise InputError(f"There is no column {quoted(name)}{wanted}. {hint}", field)

    def find(self, name: str, field: str, wanted: str = "") -> int:
        first, *others = self.find_all(name, field, wanted)
        if others:
            raise self.cells.error(
                f"Columns {first + 1} and {others[0] + 1} are both named "
                f"{quoted(self.cells.name(first))}. Give each its own name."
            )
        return first


def kept_columns(cells: Cells, names: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    """The columns that a reply is to carry beside the predictions."""
    if not cells.rows and not cells.names:
        return {name: pa.chunked_array([], pa.string()) for name in names}
    lookup = Names(cells)
    positions = [lookup.find(name, "keep", " to keep") for name in names]
    return {cells.name(position): cells.original(position)[: cells.rows] for position in positions}

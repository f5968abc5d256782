"""A column's texts, each distinct one held once, and the outcome of reading them as figures."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Longs
from schemas.reading import Notation
from service.readers.arrow import flags, pa, pc


class Distinct:
    def __init__(self, column: pa.ChunkedArray) -> None:
        coded = pc.dictionary_encode(column).unify_dictionaries()
        self.written: pa.Array = (
            coded.chunk(0).dictionary if coded.num_chunks else pa.array([], pa.string())
        )
        indices = pa.chunked_array([chunk.indices for chunk in coded.chunks], pa.int32())
        self.codes: Longs = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        """Each row's index in `written`, or -1 if it has no text."""

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.codes + 1, minlength=len(self.written) + 1)[1:]

    @cached_property
    def trimmed(self) -> pa.Array:
        return pc.utf8_trim_whitespace(self.written.fill_null(""))

    def present(self, markers: list[str]) -> Flags:
        """The texts that some row holds and that are not among `markers`, in lower case."""
        marked = pc.is_in(pc.utf8_lower(self.trimmed), pa.array(markers, self.trimmed.type))
        return ~flags(marked) & (self.counts > 0)

    def spread(self, values: Floats) -> Floats:
        """From a value for each text to one for each row."""
        return np.append(values, np.nan)[self.codes]

    def first(self, among: Flags) -> tuple[int, str]:
        """The first row that holds one of these texts, and its text."""
        row = int(np.argmax(np.append(among, False)[self.codes]))
        return row, self.trimmed[int(self.codes[row])].as_py()


class Parsed(NamedTuple):
    values: Floats
    """One for each text, with NaN where it cannot be read."""
    notation: Notation
    alike: Flags | None = None
    """The texts that could be read with one decimal mark or order of dates, or another."""
    doubtful: Flags | None = None
    """The texts that have another value under another reading which fits as well."""

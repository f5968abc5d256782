"""Formulas as learners write them, with room for every term, and how they become `Formulas`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.table import Feature
from core.tree import SLOPE, Formulas, starts

OTHER_LEVELS = -3
"""As a term's level: the categories that have no offset. Its coefficient stays 0."""


class Terms(NamedTuple):
    start: Longs
    """[features + 1]: where each feature's terms start: its slope or levels, then its gap."""
    level: Ints
    intercept: Floats
    """[nodes, outputs]"""
    coefficient: Floats
    """[nodes, outputs, terms]"""
    mean: Floats
    """[nodes, terms]: the mean input of a slope, or the share of the rows that an offset covers."""
    variance: Floats
    """[nodes, terms]"""

    @property
    def feature(self) -> Ints:
        return np.repeat(np.arange(len(self.start) - 1, dtype=np.int32), np.diff(self.start))

    def of(self, nodes: Ints) -> "Terms":
        return Terms(self.start, self.level, *(table[nodes] for table in self[2:]))

    def to_formulas(self, link: int, input_bounds: Floats, output_bounds: Floats) -> Formulas:
        present = self.coefficient != 0

        def gather(per_term: Floats | Ints) -> np.ndarray:
            return np.asarray(np.broadcast_to(per_term, present.shape)[present])

        return Formulas(
            intercept=self.intercept,
            term_start=starts(present.sum(axis=2).ravel()),
            feature=gather(self.feature),
            level=gather(self.level),
            coefficient=self.coefficient[present],
            stand_in=gather(np.where(self.level == SLOPE, self.mean, 0.0)[:, None]),
            link=link,
            input_bounds=input_bounds,
            output_bounds=output_bounds,
        )


def slope_terms(feature: Feature) -> list[int]:
    return [] if feature.kind == "categorical" else [SLOPE]


def make_terms(levels: Sequence[list[int]], nodes: int, outputs: int) -> Terms:
    """`levels` lists each feature's terms. Untouched zeros cost no memory."""
    level = np.array([term for terms in levels for term in terms], np.int32)
    return Terms(
        start=starts(np.array([len(terms) for terms in levels])),
        level=level,
        intercept=np.zeros((nodes, outputs)),
        coefficient=np.zeros((nodes, outputs, len(level))),
        mean=np.zeros((nodes, len(level))),
        variance=np.zeros((nodes, len(level))),
    )

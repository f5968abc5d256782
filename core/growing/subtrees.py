"""Sharing the growth of a tree with formulas among the threads, subtree by subtree."""

from collections.abc import Callable
from typing import NamedTuple

from core.growing.drafts import Drafts
from core.threads import parallel_map

_FEWEST_SHARED_ROWS = 16_384
_TOP_LEVELS = 4
TOP_NODES = 2 ** (_TOP_LEVELS + 1) - 1
"""How many drafts to add for the nodes above the subtrees."""


class Subtree(NamedTuple):
    root: int
    parent: int
    free: int
    limit: int
    """The drafts from `free` up to this are its own."""
    whole: bool
    """If not, only the root is fitted and split."""


def grow_subtrees(drafts: Drafts, grow: Callable[[Subtree], None]) -> None:
    """The division depends on the rows alone, so any number of threads gives the same tree."""
    starts, ends = drafts["start"], drafts["end"]
    rows, waiting, free = int(ends[0]), [(0, 0)], 1
    for _ in range(_TOP_LEVELS if rows >= _FEWEST_SHARED_ROWS else 0):
        tops = [
            Subtree(*nodes, free + 2 * index, free + 2 * index + 2, False)
            for index, nodes in enumerate(waiting)
        ]
        parallel_map(grow, tops)
        free += 2 * len(tops)
        split = [top for top in tops if drafts["branches"][top.root]]
        waiting = [(top.free + branch, top.root) for top in split for branch in (0, 1)]

    def draft_at(position: int) -> int:
        return free + 2 * (int(position) * ((len(drafts) - free) // 2) // rows)

    waiting.sort(key=lambda nodes: starts[nodes[0]] - ends[nodes[0]])
    parallel_map(
        grow,
        [
            Subtree(root, parent, draft_at(starts[root]), draft_at(ends[root]), True)
            for root, parent in waiting
        ],
    )

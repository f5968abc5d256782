"""What several formats need to know about a model."""

import re
from collections.abc import Callable, Iterable, Iterator

from core.problems import InputError
from core.table import Feature
from core.tree import ALL_BRANCHES, Tree
from service.phrases import label_text

MOST_CHARACTERS = 200_000_000

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


def blends(tree: Tree) -> bool:
    """Whether any split sends a row with a missing value down all its branches."""
    return bool((tree.splits.missing_branch == ALL_BRANCHES).any())


def depth_first(tree: Tree) -> Iterator[int]:
    pending = [0]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(tree.children(node)))


def spellings(feature: Feature) -> dict[str, int]:
    """Every text that means one of a feature's levels, the levels' own texts first."""
    texts = {label_text(label): level for level, label in enumerate(feature.levels)}
    for level, others in enumerate(feature.spellings):
        for text in others:
            texts.setdefault(text, level)
    # How typed booleans and whole numbers come out when a database or a client makes them text.
    for level, label in enumerate(feature.levels):
        if isinstance(label, bool):
            for text in (str(label), str(label).upper(), str(int(label)), str(float(label))):
                texts.setdefault(text, level)
        elif _WHOLE_NUMBER.fullmatch(str(label)):
            texts.setdefault(f"{label}.0", level)
    return texts


def free_names(
    wanted: Iterable[str], taken: Iterable[str], key: Callable[[str], str] = str
) -> list[str]:
    """The wanted names, with `treeserve_` before any that is taken; `key` says which are alike."""
    seen, names = set(map(key, taken)), []
    for name in wanted:
        free, attempt = name, 1
        while key(free) in seen:
            free = f"treeserve{attempt if attempt > 1 else ''}_{name}"
            attempt += 1
        seen.add(key(free))
        names.append(free)
    return names


class Budget:
    """Stops a text that repeats parts of the tree before it outgrows memory."""

    def __init__(self) -> None:
        self._left = MOST_CHARACTERS

    def spend(self, text: str) -> str:
        self._left -= len(text)
        if self._left < 0:
            raise InputError(
                f"This export would be longer than {MOST_CHARACTERS:,} characters. "
                "Prune the tree further, or use format=onnx.",
                "format",
            )
        return text

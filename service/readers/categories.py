"""Which texts are one category."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from core.table import Label
from service.readers.cells import EXACT
from service.readers.missing import Missing, as_number
from service.readers.names import clean

MISSING, UNSEEN = -1, -2

_BOOLEANS = {"false": False, "true": True}
_SHORT_WORDS = {"no"}
_SAME_TRUTH = {"false": "f", "true": "t", "f": "false", "t": "true"}  # As PostgreSQL writes them.
_NARROW = {0xA0: " "} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}


def fold(text: str) -> str:
    """Words are the same in any case or width, and before a full stop. Codes such as Aa are not."""
    text = text if text.isascii() else text.translate(_NARROW)
    text = text.removesuffix(".") if len(text) > 2 and not text.endswith("..") else text
    folded = text.casefold()
    return folded if len(text) > 2 or folded in _SHORT_WORDS else text


def merge_spellings(counts: Mapping[str, int], keep_text: bool) -> dict[Label, list[str]]:
    """Group the texts as written into levels, each named by its commonest spelling."""
    groups: dict[str, list[str]] = defaultdict(list)
    for written in counts:
        groups[fold(clean(written))].append(written)
    if not keep_text and groups.keys() <= _BOOLEANS.keys():
        return {_BOOLEANS[key]: group for key, group in groups.items()}
    levels: dict[Label, list[str]] = {}
    for group in groups.values():
        tally: Counter[str] = Counter()
        for written in group:
            tally[clean(written)] += counts[written]
        levels[min(tally, key=lambda text: (-tally[text], text))] = group
    return levels


class Matcher:
    """Finds the level that a cell means, among those of a model."""

    def __init__(self, levels: Sequence[Label], spellings: Sequence[Sequence[str]] = ()) -> None:
        self.levels = levels
        self.exact = {text: code for code, others in enumerate(spellings) for text in others}
        self.exact |= {_spelled(level): code for code, level in enumerate(levels)}

    @cached_property
    def _folded(self) -> dict[str, int]:
        folded = {fold(clean(text)): code for text, code in self.exact.items()}
        if any(folded.keys() <= pair for pair in ({"false", "true"}, {"f", "t"})):
            folded |= {_SAME_TRUTH[text]: code for text, code in folded.items()}
        return folded

    @cached_property
    def _by_value(self) -> dict[float, int]:
        """So that 3, 3.0 and "3" are one category. A value that two levels share finds neither."""
        by_value: dict[float, int] = {}
        for code, level in enumerate(self.levels):
            value = as_number(level) if isinstance(level, str) else level
            if value is not None and abs(value) < EXACT:
                by_value[value] = UNSEEN if value in by_value else code
        return by_value

    def code(self, written: str, missing: Missing) -> int:
        """The level's index, MISSING or UNSEEN. A known level is no usual marker of a gap."""
        if not missing.stated and written in self.exact:
            return self.exact[written]
        text = clean(written)
        if missing.is_stated(text):
            return MISSING
        if (code := self.exact.get(text, self._folded.get(fold(text)))) is not None:
            return code
        value = as_number(text)
        if missing.is_usual(text) or (value is not None and value != value):
            return MISSING
        return UNSEEN if value is None else self._by_value.get(value, UNSEEN)


def _spelled(level: Label) -> str:
    return str(level).lower() if isinstance(level, bool) else str(level)

"""Which cells stand for a missing value."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from schemas.reading import Markers, MissingValues

USUAL = frozenset({"?", "NA", "N/A", "n/a", "#N/A", "<NA>", r"\N"})
USUAL_IN_NUMBERS = frozenset({marker.lower() for marker in USUAL} | {"nan", "nat", "null"})
"""In lower case. Among numbers and dates these can mean nothing else, in whatever case."""


@dataclass(frozen=True)
class Missing:
    """The markers of one column. An empty cell is always missing."""

    stated: frozenset[str]
    usual: bool
    numbers: tuple[float, ...]
    """Those of `stated` that are numbers, and so match in any spelling."""

    def is_stated(self, text: str) -> bool:
        return not text or text in self.stated or as_number(text) in self.numbers

    def is_usual(self, text: str) -> bool:
        return self.usual and text in USUAL

    @property
    def exact(self) -> frozenset[str]:
        return self.stated | USUAL if self.usual else self.stated

    @property
    def among_numbers(self) -> list[str]:
        """In lower case."""
        usual = USUAL_IN_NUMBERS if self.usual else {"nan"}
        return ["", *usual, *(marker.lower() for marker in self.stated)]


def missing_in(name: str, plain_text: bool, *settings: MissingValues | None) -> Missing:
    """The markers of a column, under each `missing_values` in turn.

    The usual ones hold only where the format is `plain_text`, with no null of its own.
    """
    everywhere: Markers | None = None
    here: Markers = ()
    for setting in settings:
        if isinstance(setting, Mapping):
            here += setting.get(name, ())
        elif setting is not None:
            everywhere = setting
    return _missing(here + (everywhere or ()), plain_text and everywhere is None)


@lru_cache(maxsize=64)
def _missing(stated: Markers, usual: bool) -> Missing:
    numbers = tuple(number for number in map(as_number, stated) if number is not None)
    return Missing(frozenset(stated), usual, numbers)


def as_number(text: str) -> float | None:
    """The value of a plainly written number. 007 is a code, and has none."""
    digits = text.lstrip("+-")
    if not text.isascii() or "_" in text or (digits[:1] == "0" and digits[1:2].isdigit()):
        return None
    try:
        return float(text)
    except ValueError:
        return None

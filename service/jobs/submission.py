"""A request to train, in the form that can wait in the store or cross to another process."""

from typing import Any, NamedTuple


class Submission(NamedTuple):
    model: str
    options: dict[str, Any]
    """Anything that JSON can hold."""
    parts: dict[str, bytes]
    """The uploads, untouched."""

    @property
    def size(self) -> int:
        return sum(map(len, self.parts.values()))

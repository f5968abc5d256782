"""Input that fails before it can be judged right or wrong."""

from collections.abc import Sequence

from core.problems import InputError


class UnreadableError(InputError):
    """The bytes are damaged, or not what their format requires."""

    status = 400


class TooLargeError(InputError):
    """The input is past a limit."""

    status = 413

    def __init__(self, message: str, limit: str = "", found: int = 0) -> None:
        super().__init__(message)
        self.limit = limit
        """The field of `Limits` that was passed, if it was one."""
        self.found = found


class UnsupportedFormatError(InputError):
    """The bytes are of a format that is not read."""

    status = 415


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown

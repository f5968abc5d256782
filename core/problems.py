"""What users are told when their input is wrong, or merely doubtful."""

from dataclasses import dataclass


class InputError(ValueError):
    """The input is readable but wrong. The message names the cause and the way out."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Notice:
    """One entry of a reply's `warnings`."""

    code: str
    message: str
    column: str | None = None
    count: int | None = None

"""How much input is accepted."""

from dataclasses import dataclass, field
from typing import Any

from core.problems import InputError
from service.readers.errors import TooLargeError

MIB = 1 << 20


def _limit(default: int, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Limits:
    max_bytes: int = _limit(1024 * MIB, "The most bytes in a request or file, packed or unpacked.")
    max_json_bytes: int = _limit(64 * MIB, "The most bytes of JSON or JSON Lines.")
    max_workbook_bytes: int = _limit(256 * MIB, "The most bytes in an xlsx file once unpacked.")
    max_compression_ratio: int = _limit(
        200, "The most that gzip may have shrunk a file of over 64 MiB."
    )
    max_cells: int = _limit(100_000_000, "The most rows times columns in a table.")
    max_columns: int = _limit(2_000, "The most columns in a table.")
    max_classes: int = _limit(1_000, "The most classes in a target.")

    def check(self, limit: str, amount: int, what: str, way_out: str = "Send less") -> None:
        """Refuse an `amount` of `what` that is past the limit of that name."""
        if amount > (most := getattr(self, limit)):
            message = (
                f"There are more {what} than the limit of {most:,}. "
                f"{way_out}, or raise TREESERVE_{limit.upper()}."
            )
            if limit == "max_classes":
                raise InputError(message, "target")
            raise TooLargeError(message, limit, amount)

    def check_shape(self, rows: int, columns: int) -> None:
        self.check("max_columns", columns, f"columns ({columns:,})", "Send fewer")
        self.check("max_cells", rows * max(columns, 1), f"cells ({rows:,} rows by {columns:,})")

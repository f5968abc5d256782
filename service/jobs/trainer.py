"""Running one training when its turn comes, within the memory that it was given."""

from dataclasses import replace

from service.jobs.child import Operation, Progress, run_in_child
from service.jobs.line import Line, Place
from service.jobs.submission import Submission
from service.readers.errors import TooLargeError
from service.settings import MIB, Settings
from service.store import Draft

# Up to here a training is over before a child process could have started.
SMALL_BYTES = 48 * MIB
SMALL_CELLS = 3_000_000

# Peak memory: the upload and its parsed text, and about seven float64 copies of the table.
BYTES_PER_UPLOADED_BYTE = 4
BYTES_PER_CELL = 56


class Trainer:
    """An upload's size says little about its table's, since it may be compressed.

    So a training gets room for a guessed number of cells, which the readers enforce. If that
    proves too few, it starts again with more.
    """

    def __init__(self, operation: Operation, line: Line, settings: Settings) -> None:
        self._operation, self._line, self._settings = operation, line, settings

    def run_now(self, submission: Submission) -> Draft:
        """Train for a caller who waits, unless too many are waiting already."""
        size = submission.size
        with self._line.join(_memory(size, _guess_cells(size)), size, refusable=True) as place:
            return self.run(submission, place, lambda _: None)

    def reserve(self, size: int) -> Place | None:
        """A place in line for a job, whose upload of `size` bytes is still in the store.

        None while a job waits already, or each worker would take a place for the same one.
        """
        if any(not entry.upload for entry in self._line.split()[1]):
            return None
        return self._line.join(_memory(size, _guess_cells(size)))

    def run(self, submission: Submission, place: Place, progress: Progress) -> Draft:
        size, most = submission.size, self._settings.max_cells
        cells = _guess_cells(size)
        while True:
            place.wait(lambda: progress(0), _memory(size, cells))
            limits = replace(self._settings, max_cells=min(cells, most))
            try:
                if cells <= SMALL_CELLS:
                    return self._operation(submission, limits, progress)
                return run_in_child(self._operation, submission, limits, progress)
            except TooLargeError as error:
                if error.limit != "max_cells" or cells >= most:
                    raise
                self._settings.check("max_cells", error.found, "cells")
                cells = min(max(error.found, 4 * cells), most)


def _guess_cells(size: int) -> int:
    return SMALL_CELLS if size <= SMALL_BYTES else size // 4


def _memory(size: int, cells: int) -> int:
    return BYTES_PER_UPLOADED_BYTE * size + BYTES_PER_CELL * cells

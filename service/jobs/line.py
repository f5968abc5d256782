"""The line in which trainings wait, shared by all workers of one server.

A place is an empty file, named after its arrival, its process and the memory that it needs. First
come is first served, so a large training is never starved by small ones.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from service.errors import BusyError
from service.settings import Settings

POLL_SECONDS = 0.01


class Entry(NamedTuple):
    arrival: int
    pid: int
    memory: int
    """What the training needs once it runs."""
    upload: int
    """What it holds while it waits."""

    @property
    def file_name(self) -> str:
        return "{}_{}_{}_{}".format(*self)


class Line:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        folder.mkdir(exist_ok=True)

    def join(self, memory: int, upload: int = 0, *, refusable: bool = False) -> "Place":
        with self._locked():
            entry = Entry(time.monotonic_ns(), os.getpid(), memory, upload)
            if refusable:
                self._check_room([*self._entries(), entry])
            (self._folder / entry.file_name).touch()
        return Place(self, entry)

    def leave(self, entry: Entry) -> None:
        (self._folder / entry.file_name).unlink(missing_ok=True)

    def forget(self, pid: int) -> None:
        """Free the places of a worker that died."""
        for entry in self._entries():
            if entry.pid == pid:
                self.leave(entry)

    def split(self) -> tuple[list[Entry], list[Entry]]:
        """Those whose turn it is, and those who wait."""
        with self._locked():
            return self._split(self._entries())

    def _split(self, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        running = entries[: self._settings.max_trainings]
        while len(running) > 1 and sum(e.memory for e in running) > self._settings.training_bytes:
            running.pop()
        return running, entries[len(running) :]

    def _check_room(self, entries: list[Entry]) -> None:
        _, waiting = self._split(entries)
        held = sum(entry.upload for entry in waiting[:-1])
        if len(waiting) > self._settings.max_queue or held > self._settings.training_bytes // 2:
            raise BusyError(
                f"{len(entries) - 1} trainings are already running or waiting. Try again shortly, "
                "or send `Prefer: respond-async` to queue this one as a job."
            )

    def _entries(self) -> list[Entry]:
        return sorted(Entry(*map(int, file.name.split("_"))) for file in self._folder.iterdir())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class Place:
    def __init__(self, line: Line, entry: Entry) -> None:
        self._line, self._entry = line, entry

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def leave(self) -> None:
        self._line.leave(self._entry)

    def wait(self, meanwhile: Callable[[], None], memory: int = 0) -> None:
        """Return when it is this place's turn. Needing more than it said sends it to the back."""
        if memory > self._entry.memory:
            self.leave()
            self._entry = self._line.join(memory, self._entry.upload)._entry
        while self._entry in (waiting := self._line.split()[1]):
            meanwhile()
            time.sleep(POLL_SECONDS * (1 + waiting.index(self._entry)))

"""Training in a process of its own, so that its GIL and its memory are not the predictions'."""

import multiprocessing
import os
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from core.problems import InputError
from service.errors import UnavailableError
from service.jobs.submission import Submission
from service.readers.limits import Limits
from service.store import Draft

Progress = Callable[[float], None]
"""Told the share that is done. It stops the training by raising."""
Operation = Callable[[Submission, Limits, Progress], Draft]

TICK_SECONDS = 0.2


class CrashError(UnavailableError):
    """The training's process died."""


def run_in_child(
    operation: Operation, submission: Submission, limits: Limits, progress: Progress
) -> Draft:
    # Forking a process that has threads can copy a held lock.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_main, args=(theirs, operation, limits), daemon=True)
    child.start()
    theirs.close()
    try:
        ours.send((submission.model, submission.options, list(submission.parts)))
        for part in submission.parts.values():
            ours.send_bytes(part)
        return _await_draft(ours, progress)
    except (EOFError, ConnectionError):
        raise CrashError(
            "The training's process died, perhaps for lack of memory. "
            "Send fewer rows or columns, or give the server more."
        ) from None
    finally:
        child.kill()
        ours.close()
        child.join()


def _await_draft(pipe: Connection, progress: Progress) -> Draft:
    share = 0.0
    while True:
        match pipe.recv() if pipe.poll(TICK_SECONDS) else share:
            case Draft() as draft:
                return draft
            case Exception() as error:
                raise error
            case share:
                progress(share)


def _main(pipe: Connection, operation: Operation, limits: Limits) -> None:
    os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    model, options, names = pipe.recv()
    submission = Submission(model, options, {name: pipe.recv_bytes() for name in names})
    threading.Thread(target=_exit_with_parent, args=(pipe,), daemon=True).start()
    sending = threading.Lock()

    def send(message: Any) -> None:
        with sending:
            pipe.send(message)

    try:
        send(operation(submission, limits, send))
    except (InputError, MemoryError) as error:
        send(error)
    except Exception:
        send(RuntimeError(f"The training failed in its process:\n{traceback.format_exc()}"))


def _exit_with_parent(pipe: Connection) -> None:
    pipe.poll(None)  # The parent sends nothing more, so this returns when it is gone.
    os._exit(1)

"""Stand-ins for a training, which a child process can import."""

import os
import signal
import time

from core.problems import InputError
from service.readers.errors import TooLargeError
from service.store import Draft


def scripted(submission, limits, progress):
    """Does as its options say, and reports where and under which limit it ran."""
    options = submission.options
    if options.get("cells", 0) > limits.max_cells:
        raise TooLargeError("Too many cells.", limit="max_cells", found=options["cells"])
    match options.get("then"):
        case "refuse":
            raise InputError("No such column.", "target")
        case "break":
            raise KeyError("a bug")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "linger":
            for _ in range(3000):
                progress(0.5)
                time.sleep(0.01)
    summary = {"pid": os.getpid(), "max_cells": limits.max_cells}
    return Draft(submission.parts.get("data", b""), summary)

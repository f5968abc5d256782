"""One JSON object per line, on standard error."""

import logging
import os
import select
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import quote

import jiter

FLUSH_SECONDS = 0.2
_EXTRAS = ("request_id", "job", "model")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "pid": record.process,
        }
        line |= {name: getattr(record, name) for name in _EXTRAS if hasattr(record, name)}
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return jiter.to_json(line).decode()


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("core", "service"):
        logging.getLogger(package).setLevel(level.upper())
    logging.captureWarnings(True)


class RequestLog:
    """Writes in batches from its own thread: `logging` would cost more than a prediction does.

    If the log's reader stalls, the oldest lines are dropped and requests go on.
    """

    def __init__(self) -> None:
        self._entries: deque[tuple[float, str, str, str, str, str, float]] = deque(maxlen=50_000)
        self._flushing = threading.Lock()
        self.add = self._entries.append

    def start(self) -> None:
        threading.Thread(target=self._keep_flushing, name="log", daemon=True).start()

    def _keep_flushing(self) -> None:
        while True:
            time.sleep(FLUSH_SECONDS)
            self.flush()

    def flush(self) -> None:
        with self._flushing, suppress(OSError):
            batch, pid = b"", os.getpid()
            for _ in range(len(self._entries)):
                moment, request_id, method, path, status, model, seconds = self._entries.popleft()
                line = jiter.to_json(
                    {
                        "time": datetime.fromtimestamp(moment, UTC),
                        "level": "info",
                        "message": "request",
                        "pid": pid,
                        "request_id": request_id,
                        "method": method,
                        "path": quote(path[:500], encoding="latin-1"),  # As it was sent.
                        "status": int(status),
                        "model": model or None,
                        "ms": round(seconds * 1000, 3),
                    }
                )
                # Longer writes to a pipe could be interleaved with another worker's.
                if len(batch) + len(line) >= select.PIPE_BUF:
                    os.write(2, batch)
                    batch = b""
                batch += line + b"\n"
            if batch:
                os.write(2, batch)

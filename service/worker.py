"""gunicorn's threaded worker, quicker on busy connections and with errors in our shape."""

import json
import select
import socket
from typing import Any

from gunicorn import util
from gunicorn.workers.gthread import ThreadWorker

from service.errors import problem

LINGER_MILLISECONDS = 5


class Worker(ThreadWorker):  # type: ignore[misc]
    """A thread stays with its connection while requests keep coming.

    Handing the connection back to the event loop, and on to another thread, costs more than a
    prediction. With more connections than threads it is handed back, so that each gets its turn.
    """

    def init_process(self) -> None:
        util.write_error = _write_problem  # gunicorn has no hook for this, and writes HTML.
        super().init_process()

    def handle(self, connection: Any) -> Any:
        poller = select.poll()
        poller.register(connection.sock, select.POLLIN)
        while True:
            keep_alive = super().handle(connection)
            spare_threads = self.nr_conns <= self.cfg.threads
            if not (keep_alive is True and spare_threads and poller.poll(LINGER_MILLISECONDS)):
                return keep_alive


def _write_problem(client: socket.socket, status: int, reason: str, message: str) -> None:
    """Answer a request that is too long or too broken to reach the application."""
    way_out = " Send the options in a form or as JSON." if status == 414 else ""
    body = json.dumps(problem(status, f"{message or reason}.{way_out}"))
    head = (
        f"HTTP/1.1 {status} {reason}\r\nConnection: close\r\n"
        f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    util.write_nonblock(client, (head + body).encode())

"""gunicorn's threaded worker, quicker on busy connections and with errors in our shape."""

import json
import select
import socket
from concurrent.futures import Future
from typing import Any

from gunicorn import util
from gunicorn.workers.gthread import ThreadWorker

from service.errors import problem

LINGER_MILLISECONDS = 5
_LONGEST_ROW_REQUEST = 8192


class Worker(ThreadWorker):  # type: ignore[misc]
    """A thread stays with its connection while requests keep coming.

    Handing the connection back to the event loop, and on to another thread, costs more than a
    prediction. With more connections than threads it is handed back, so that each gets its turn.
    """

    def init_process(self) -> None:
        util.write_error = _write_problem  # gunicorn has no hook for this, and writes HTML.
        super().init_process()

    def handle(self, connection: Any) -> Any:
        while True:
            keep_alive = super().handle(connection)
            if not (keep_alive is True and self.stays_for_next(connection)):
                return keep_alive

    def stays_for_next(self, connection: Any) -> bool:
        spare_threads = self.nr_conns <= self.cfg.threads
        return spare_threads and _is_ready(connection.sock, select.POLLIN, LINGER_MILLISECONDS)


class LocalStoreWorker(Worker):
    """Predicts single rows in the event loop, since even a switch of threads costs half as much.

    Nothing there may wait, so the request must have arrived whole, and the store must be local.
    """

    def on_client_socket_readable(self, connection: Any, client: socket.socket) -> None:
        if not _has_one_row(client):
            super().on_client_socket_readable(connection, client)
            return
        self.keepalived_conns.remove(connection)
        keep_alive = ThreadWorker.handle(self, connection)
        if keep_alive is True and not connection.parser.unreader.buf.getvalue():
            connection.set_timeout()
            self.keepalived_conns.append(connection)
            return
        self.poller.unregister(client)
        handled: Future[Any] = Future()
        handled.set_result(keep_alive)
        self.finish_request(connection, handled)

    def stays_for_next(self, connection: Any) -> bool:
        return super().stays_for_next(connection) and not _has_one_row(connection.sock)


def _is_ready(client: socket.socket, event: int, milliseconds: int) -> bool:
    poller = select.poll()
    poller.register(client, event)
    return bool(poller.poll(milliseconds))


def _has_one_row(client: socket.socket) -> bool:
    """Whether a whole request for one row is waiting, from a client that reads its replies."""
    try:
        waiting = client.recv(_LONGEST_ROW_REQUEST, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return False
    head, _, body = waiting.partition(b"\r\n\r\n")
    return (
        head.startswith(b"POST /predict HTTP/1.1\r\n")
        and b"\r\ncontent-length: %d\r\n" % len(body) in head.lower() + b"\r\n"
        and b'"row":' in body
        and b'"data"' not in body
        and _is_ready(client, select.POLLOUT, 0)
    )


def _write_problem(client: socket.socket, status: int, reason: str, message: str) -> None:
    """Answer a request that is too long or too broken to reach the application."""
    way_out = " Send the options in a form or as JSON." if status == 414 else ""
    body = json.dumps(problem(status, f"{message or reason}.{way_out}"))
    head = (
        f"HTTP/1.1 {status} {reason}\r\nConnection: close\r\n"
        f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    util.write_nonblock(client, (head + body).encode())

"""gunicorn's threaded worker, with one change for busy connections."""

import select
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

LINGER_MILLISECONDS = 5


class Worker(ThreadWorker):  # type: ignore[misc]
    """A thread stays with its connection while requests keep coming.

    Handing the connection back to the event loop, and on to another thread, costs more than a
    prediction. With more connections than threads it is handed back, so that each gets its turn.
    """

    def handle(self, connection: Any) -> Any:
        poller = select.poll()
        poller.register(connection.sock, select.POLLIN)
        while True:
            keep_alive = super().handle(connection)
            spare_threads = self.nr_conns <= self.cfg.threads
            if not (keep_alive is True and spare_threads and poller.poll(LINGER_MILLISECONDS)):
                return keep_alive

"""gunicorn's threaded worker, made quicker for a client that sends request after request."""

import select
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

_WAIT_MS = 10


class StayingWorker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        """Stay with a busy connection, as long as there are threads enough for all.

        Handing it to the main loop and on to another thread takes longer than a prediction.
        """
        while (keep_alive := super().handle(conn)) is True and self._more_is_coming(conn):
            pass
        return keep_alive

    def _more_is_coming(self, conn: Any) -> bool:
        if not self.alive or self.nr_conns > self.cfg.threads:
            return False
        watch = select.poll()
        watch.register(conn.sock, select.POLLIN)
        return bool(watch.poll(_WAIT_MS))
